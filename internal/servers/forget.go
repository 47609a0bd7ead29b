package servers

import (
	"mcptask/internal/journal"
	"mcptask/internal/lifecycle"
)

// Forget removes the work that the records name from the journal, also if its
// entry is damaged. It removes nothing unless it finds all of it.
func (p *Pool) Forget(records []*lifecycle.Record) error {
	folders := make([]string, len(records))
	for i, r := range records {
		holders, err := p.holders(refOf(r))
		if origin, known := p.recordOrigin(r.Server.Display); known && p.Journal.Has(origin.Folder, refOf(r)) {
			holders, err = []string{origin.Folder}, nil
		}
		switch {
		case err != nil:
			return err
		case len(holders) == 0, p.Explicit && holders[0] != p.GivenFolder(), refOf(r) == journal.Ref{}:
			return notInJournal(r)
		}
		folders[i] = holders[0]
	}
	for i, r := range records {
		if err := p.Journal.Remove(folders[i], refOf(r)); err != nil {
			return err
		}
	}
	return nil
}
