package lease_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"mcptask/internal/store"
	"mcptask/internal/store/lease"
	"mcptask/internal/store/storetest"
)

func TestSuite(t *testing.T) {
	storetest.TestClaims(t, func(*testing.T) func() store.Claims {
		memory := new(storetest.Memory)
		return func() store.Claims { return lease.New(memory) }
	})
}

const name = "a/item"

var errAway = errors.New("the store is away")

// A link is one process's way to the store.
type link struct {
	store.Store
	isCut, losesAnswers atomic.Bool
}

func (l *link) Head(ctx context.Context, name string) ([]byte, store.Version, error) {
	if l.isCut.Load() {
		return nil, store.Absent, errAway
	}
	return l.Store.Head(ctx, name)
}

func (l *link) Put(ctx context.Context, name string, item store.Item, old store.Version) (store.Version, error) {
	if l.isCut.Load() {
		return store.Absent, errAway
	}
	version, err := l.Store.Put(ctx, name, item, old)
	if l.losesAnswers.Load() {
		return store.Absent, errAway
	}
	return version, err
}

// A pair is two processes, of which the holder has the claim.
type pair struct {
	holderLink, waiterLink *link
	holder, waiter         *lease.Claims
	release                func()
}

func withPair(t *testing.T, test func(*testing.T, pair)) {
	synctest.Test(t, func(t *testing.T) {
		memory := new(storetest.Memory)
		p := pair{holderLink: &link{Store: memory}, waiterLink: &link{Store: memory}}
		p.holder, p.waiter = lease.New(p.holderLink), lease.New(p.waiterLink)
		p.release, _ = p.holder.TryClaim(t.Context(), name)
		defer p.release()
		test(t, p)
	})
}

// takeWithin tries once a second, and returns how long it took to get the claim, or -1.
func takeWithin(t *testing.T, claims *lease.Claims, limit time.Duration) time.Duration {
	for start := time.Now(); time.Since(start) <= limit; time.Sleep(time.Second) {
		if release, _ := claims.TryClaim(t.Context(), name); release != nil {
			t.Cleanup(release)
			return time.Since(start)
		}
	}
	return -1
}

func TestALivingHolderKeepsItsClaim(t *testing.T) {
	withPair(t, func(t *testing.T, p pair) {
		if took := takeWithin(t, p.waiter, time.Hour); took >= 0 {
			t.Errorf("it was taken after %v", took)
		}
	})
}

func TestASilentHolderLosesItsClaimForGood(t *testing.T) {
	withPair(t, func(t *testing.T, p pair) {
		p.holderLink.isCut.Store(true)
		time.Sleep(time.Hour) // only what the waiter has seen counts
		if took := takeWithin(t, p.waiter, time.Minute); took != lease.Silence {
			t.Fatalf("it was taken after %v", took)
		}
		p.holderLink.isCut.Store(false)
		time.Sleep(time.Minute)
		p.release()
		if took := takeWithin(t, p.holder, time.Minute); took >= 0 {
			t.Errorf("the old holder had it back after %v", took)
		}
	})
}

func TestAnOutageOfTheStoreIsNotSilence(t *testing.T) {
	withPair(t, func(t *testing.T, p pair) {
		takeWithin(t, p.waiter, 2*time.Second)
		p.holderLink.isCut.Store(true)
		p.waiterLink.isCut.Store(true)
		takeWithin(t, p.waiter, time.Minute)
		p.waiterLink.isCut.Store(false)
		time.AfterFunc(10*time.Second, func() { p.holderLink.isCut.Store(false) })
		if took := takeWithin(t, p.waiter, time.Minute); took >= 0 {
			t.Errorf("it was taken %v after the outage", took)
		}
	})
}

func TestLostAnswersCostNoClaim(t *testing.T) {
	withPair(t, func(t *testing.T, p pair) {
		p.holderLink.losesAnswers.Store(true)
		time.Sleep(6 * time.Second)
		p.holderLink.losesAnswers.Store(false)
		if took := takeWithin(t, p.waiter, time.Minute); took >= 0 {
			t.Fatalf("after a lost renewal, it was taken in %v", took)
		}

		p.holderLink.losesAnswers.Store(true)
		time.Sleep(6 * time.Second)
		p.release()
		if isClaimed, err := p.waiter.IsClaimed(t.Context(), name); isClaimed || err != nil {
			t.Fatalf("after the release, IsClaimed = %t, %v", isClaimed, err)
		}

		if _, err := p.holder.TryClaim(t.Context(), name); err == nil {
			t.Fatal("a lost answer went unnoticed")
		}
		p.holderLink.losesAnswers.Store(false)
		if took := takeWithin(t, p.holder, time.Minute); took != 0 {
			t.Errorf("it waited %v for its own lease", took)
		}
	})
}
