package jobs

import "time"

const (
	// A status that we do not know may be a stage or an ending. A stage gives way to another.
	unknownLooks = 10
	unknownTime  = time.Minute

	// An error that may be the request's is the job's once it has stayed this long,
	// and much longer where it sounds like an outage.
	errorLooks  = 4
	errorTime   = 2 * time.Second
	passingTime = 2 * time.Minute
)

// A doubt is an unclear answer that has come several times running.
type doubt struct {
	about string
	looks int
	since time.Time
}

// doubted notes an unclear answer, and reports whether the same one has now come
// that many times and for that long.
func (j *Job) doubted(about string, looks int, span time.Duration) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.doubt == nil || j.doubt.about != about {
		j.doubt = &doubt{about: about, since: time.Now()}
	}
	j.doubt.looks++
	return j.doubt.looks >= looks && time.Since(j.doubt.since) >= span
}
