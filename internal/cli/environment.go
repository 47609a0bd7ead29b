package cli

import (
	"os"
	"regexp"
	"strings"
)

// traceContext is the W3C trace context of the environment, if it has a valid one.
func traceContext() map[string]string {
	parent := strings.TrimSpace(os.Getenv("TRACEPARENT"))
	if parent == "" || !regexp.MustCompile(`^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$`).MatchString(parent) {
		return nil
	}
	meta := map[string]string{"traceparent": parent}
	if state := os.Getenv("TRACESTATE"); state != "" {
		meta["tracestate"] = state
	}
	return meta
}
