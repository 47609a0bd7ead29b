package keeper

import (
	"context"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"mcptask/client"
	"mcptask/internal/journal"
	"mcptask/internal/lifecycle"
	"mcptask/internal/phase"
)

// startHolds returns holds on an empty journal, and the server's end of their relay.
func startHolds(t *testing.T) (*holds, io.ReadWriter) {
	ours, server := net.Pipe()
	k := &keeper{output: newServerOutput(func() {}), life: &lifetime{closing: true}}
	k.relay = newRelay(ours, k.output)
	k.newClient = func() *client.Client { return client.New(client.Server{}, client.Options{}) }
	go k.relay.readServer(func() {})
	ctx, stop := context.WithCancel(t.Context())
	h := newHolds(ctx, k, journal.InFolder(t.TempDir()))
	t.Cleanup(func() { stop(); h.wait(); server.Close() })
	return h, server
}

func TestAResultIsHeldPastItsTTLWhileTheJournalIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, _ := startHolds(t)
		e := journal.Entry{Phase: phase.Running, Server: &journal.Server{}}
		e.ID, e.Kind, e.TTLMs = "task", client.KindTask, "1000"
		h.keep(&e)
		e.Phase = phase.Ended
		h.followedToEnd(&lifecycle.Record{Entry: e, Unsaved: true})
		if time.Sleep(retryFor - time.Minute); h.count() != 1 {
			t.Error("the result was let go while the follower still tried to store it")
		}
		if time.Sleep(2 * time.Minute); h.count() != 0 {
			t.Error("the result is held after the follower has given up")
		}
	})
}
