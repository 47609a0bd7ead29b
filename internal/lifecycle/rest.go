package lifecycle

import (
	"context"

	"mcptask/client"
	"mcptask/internal/phase"
	"mcptask/poll"
)

// restAbove is how much work a lane follows at its ease. It is also the most
// that a server is asked to push the status of.
const restAbove = 10_000

// restIfCrowded drops, between two looks, all that can be made again from the
// entry. That halves the memory of a wait on very many tasks.
func (w *work) restIfCrowded(next poll.Next) {
	e := w.entry
	isOnlyPolled := w.task != nil && !next.Pushed && !next.Now && e.Phase == phase.Running && !w.questions.isLagging()
	listensForQuestions := e.Kind == client.KindTask && e.Era == client.Legacy
	if isOnlyPolled && e.HasHandle() && !listensForQuestions && w.lane.Len() > restAbove {
		w.closeTask()
		w.history, w.nextStep = nil, (*work).endRest
	}
}

func (w *work) endRest(ctx context.Context) (poll.Next, error) {
	if err := w.attachTask(); err != nil {
		return poll.Next{}, err
	}
	return w.begin(ctx)
}
