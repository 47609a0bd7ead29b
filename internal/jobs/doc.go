// Package jobs drives servers whose long work is a set of ordinary tools: one
// creates a job, and others report on it.
//
// Only profiles run. A profile is given by the user or built in, and package
// infer writes whatever it leaves out. Start at [NewServer], then
// [Server.Plan] before the create call and [Plan.Start] after it.
//
// The package does no I/O, sleeping or retrying. It reaches the server only
// through a [Caller], and never makes the call that creates the job.
package jobs
