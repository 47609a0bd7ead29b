//go:build !unix

package lifecycle

import "math"

// stepsThatFit has no bound where open files have no limit.
func stepsThatFit() int { return math.MaxInt }
