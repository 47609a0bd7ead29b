package wire

import (
	"bytes"
	"io"
)

// A payload is the body of an HTTP request.
type payload struct {
	data    []byte
	leaving func() error // see [Request.Leaving]
}

func (p payload) reader() io.Reader {
	if p.leaving == nil {
		return bytes.NewReader(p.data)
	}
	return io.MultiReader(gate(p.leaving), bytes.NewReader(p.data))
}

// A gate is an empty reader that must be passed. The transport reads it once it
// has a connection and has sent the headers, which start no work by themselves.
type gate func() error

func (g gate) Read([]byte) (int, error) {
	if err := g(); err != nil {
		return 0, err
	}
	return 0, io.EOF
}
