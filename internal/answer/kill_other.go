//go:build !unix

package answer

import "os/exec"

// killWithChildren leaves cmd as it is: without process groups, cancelling it
// ends only the command itself.
func killWithChildren(*exec.Cmd) {}
