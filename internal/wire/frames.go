package wire

import (
	"bytes"
	"fmt"
	"io"

	"mcptask/internal/jsonx"
)

// ReadFrames passes each frame of r to use, until either fails. Banners and
// log lines are skipped.
func ReadFrames(r io.Reader, use func(f Frame, line []byte) error) error {
	lines := newLineReader(r, 64<<10)
	for {
		line, readErr := lines.next()
		line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		f, err := Decode(line)
		switch {
		case err == nil && f.Version != "":
			if err := use(f, line); err != nil {
				return err
			}
		case err != nil && readErr == nil && looksLikeFrame(line):
			// Skipping it could leave a call waiting for ever.
			return fmt.Errorf("a message is not valid JSON: %w", err)
		}
		if readErr != nil {
			return readErr
		}
	}
}

func looksLikeFrame(line []byte) bool {
	return jsonx.IsObject(line) && bytes.Contains(line, []byte(`"jsonrpc"`))
}
