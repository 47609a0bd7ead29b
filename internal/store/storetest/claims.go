package storetest

import (
	"context"
	"testing"

	"mcptask/internal/store"
)

// TestClaims runs the suite for claims, with newPlace as in [TestStore]. How a
// dead holder is noticed differs with the kind of claims, so their own tests show it.
func TestClaims(t *testing.T, newPlace func(*testing.T) (open func() store.Claims)) {
	tests := []struct {
		name string
		run  func(*testing.T, func() store.Claims)
	}{
		{"AClaimIsHeldUntilItIsReleased", testHold},
		{"AClaimOutlivesItsContext", testClaimContext},
		{"OneOfManyClaimersWins", testClaimRace},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) { test.run(t, newPlace(t)) })
	}
}

func testHold(t *testing.T, open func() store.Claims) {
	holder, other := open(), open()
	for range 2 {
		wantClaimed(t, other, name, false)
		release := claim(t.Context(), t, holder, name)
		for _, claims := range []store.Claims{holder, other} {
			wantClaimed(t, claims, name, true)
			again, err := claims.TryClaim(t.Context(), name)
			if again != nil || err != nil {
				t.Fatalf("TryClaim of a held claim: taken %t, %v", again != nil, err)
			}
		}
		wantClaimed(t, other, "server-1/other", false)
		claim(t.Context(), t, other, "server-1/other")()
		release()
		wantClaimed(t, holder, name, false)
		holder, other = other, holder
	}
}

func testClaimContext(t *testing.T, open func() store.Claims) {
	holder, other := open(), open()
	ctx, cancel := context.WithCancel(t.Context())
	release := claim(ctx, t, holder, name)
	cancel()
	wantClaimed(t, other, name, true)
	release()
	wantClaimed(t, other, name, false)
}

func testClaimRace(t *testing.T, open func() store.Claims) {
	all := openMany(open, 8)
	for range 5 {
		releases := make([]func(), len(all))
		winner := race(t, len(all), func(i int) (err error) {
			releases[i], err = all[i].TryClaim(t.Context(), name)
			if err == nil && releases[i] == nil {
				return store.ErrConflict
			}
			return err
		})
		releases[winner]()
	}
}

func claim(ctx context.Context, t *testing.T, claims store.Claims, name string) (release func()) {
	t.Helper()
	release, err := claims.TryClaim(ctx, name)
	if release == nil || err != nil {
		t.Fatalf("TryClaim(%s) of a free claim: taken %t, %v", name, release != nil, err)
	}
	return release
}

func wantClaimed(t *testing.T, claims store.Claims, name string, want bool) {
	t.Helper()
	got, err := claims.IsClaimed(t.Context(), name)
	if got != want || err != nil {
		t.Fatalf("IsClaimed(%s) = %t, %v; want %t", name, got, err, want)
	}
}
