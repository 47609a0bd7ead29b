// Package jobs drives servers whose long work is a set of ordinary tools: one
// creates a job, others report on it.
//
// A [Profile] names those tools and says how to read their replies. It is given
// by the user, built in, or inferred from the tool list, and one engine runs all
// three: where a profile has no expression, general rules apply. The rules would
// rather give up than be wrong.
//
// The package does no I/O, sleeping or retrying. It reaches the server only
// through a [Caller], and never calls the tool that creates the job.
package jobs
