package lifecycle

import (
	"context"

	"mcptask/client"
	"mcptask/internal/journal"
)

// StoreQuestion adds a [client.Options.Stray] question to the journal's entry
// for its task, where a later command will find it.
func StoreQuestion(j *journal.Journal, server *Server, stray client.Handle) {
	e, _ := j.Get(server.Origin.Folder, journal.Ref{ID: stray.ID})
	if e == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	unlock, err := j.Lock(ctx, e)
	if err != nil {
		return
	}
	defer unlock()
	if e, _ = j.Get(e.Server.Folder, e.Ref()); e == nil || isFinal(e) {
		return
	}
	if task, err := server.Client.Attach(e.Handle); err == nil {
		task.Merge(stray)
		e.Handle = task.Handle()
		_ = j.Put(e) // it is no work of this command's to fail for
	}
}
