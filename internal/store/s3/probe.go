package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"mcptask/internal/store"
)

const probeKey = "probe"

// probe makes sure, before this process's first write, that the store honours
// conditions. Some accept the headers and ignore them, and would let every
// machine submit. Once its object exists, the probe takes two requests and changes nothing.
func (b *Backend) probe(ctx context.Context) error {
	if b.isTrusted.Load() {
		return nil
	}
	select {
	case b.probing <- struct{}{}:
		defer func() { <-b.probing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if b.isTrusted.Load() {
		return nil
	}

	err := b.expectConflict(ctx, ifUnchanged(""))
	if errors.Is(err, errIgnored) {
		// The first probe of a new journal has just made the object.
		err = b.expectConflict(ctx, ifUnchanged(""))
	}
	if err == nil {
		err = b.expectConflict(ctx, ifUnchanged(`"00000000000000000000000000000000"`))
	}
	b.isTrusted.Store(err == nil)
	return asRefused(err)
}

var errIgnored = errors.New("it ignores conditional writes, so it cannot stop a second submission")

func (b *Backend) expectConflict(ctx context.Context, condition *condition) error {
	_, err := b.bucket.put(ctx, probeKey, []byte("mcptask tests conditional writes on this object.\n"), condition)
	reply, isReply := errors.AsType[*replyError](err)
	switch {
	case err == nil:
		return fmt.Errorf("%w: a PUT went through against its %s", errIgnored, condition.header)
	case errors.Is(err, store.ErrConflict):
		return nil
	case isReply && reply.status == http.StatusNotImplemented:
		return fmt.Errorf("it has no conditional writes: %w", err)
	}
	return err
}
