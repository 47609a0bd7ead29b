// Package lifecycle takes a piece of work through the phases of package phase,
// in the same way for every kind of server. A [Runner] does that for any amount
// of work at once. To follow one piece, read these files in order:
//
//	resume.go  finds the work in the journal, and decides what its phase calls for
//	send.go    stores the intent, and sends the call at most once
//	follow.go  looks at the work until the command's goal is reached
//	ask.go     answers its questions
//	save.go    stores each change, by compare-and-swap
//	finish.go  gives it a last record and an exit code
package lifecycle
