package servers

import (
	"io"
	"slices"
	"strings"
	"sync"

	"mcptask/internal/jsonx"
)

// secrets are the values to keep out of traces and messages.
type secrets struct {
	mu     sync.Mutex
	values []string // longest first, so that none is left half masked
}

func (s *secrets) add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		quoted, _ := jsonx.Marshal(value) // as a trace has it
		s.values = append(s.values, value, string(quoted[1:len(quoted)-1]))
	}
	slices.SortStableFunc(s.values, func(a, b string) int { return len(b) - len(a) })
}

func (s *secrets) mask(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, "***")
	}
	return text
}

// A maskingWriter must get whole lines.
type maskingWriter struct {
	w       io.Writer
	secrets *secrets
}

func (m maskingWriter) Write(line []byte) (int, error) {
	_, err := io.WriteString(m.w, m.secrets.mask(string(line)))
	return len(line), err
}
