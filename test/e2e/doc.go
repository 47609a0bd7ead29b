// Package e2e tests the built mcptask binary from outside, against scripted servers on loopback.
//
// No test asserts speed: time bounds only catch hangs. For a longer crash test:
//
//	go test ./test/e2e -run TestKilledAtRandomInstants -kills 1000
package e2e
