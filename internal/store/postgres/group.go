package postgres

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"sync"
)

// maxGroup bounds the operations in one statement.
const maxGroup = 200

// A group runs one kind of operation. Those that come while its statement is
// on its way all go in the next, as arrays. So a batch shares round trips and
// commits, and a single operation waits for nothing.
type group struct {
	backend   *Backend
	statement string   // takes one array for each value of an operation
	types     []uint32 // of the arrays' elements
	isWrite   bool

	mu        sync.Mutex
	waiting   []*operation
	isRunning bool
}

// An operation's first value is an item's name. Its result is the row that starts with its key.
type operation struct {
	ctx    context.Context
	key    string
	values [][]byte

	done   chan struct{}
	result row
	err    error
}

func (op *operation) size() (size int) {
	for _, value := range op.values {
		size += len(value)
	}
	return size
}

// do returns no row if the statement gave none for the key.
func (g *group) do(ctx context.Context, key string, values ...[]byte) (row, error) {
	op := &operation{ctx: ctx, key: key, values: values, done: make(chan struct{})}
	if op.size() > smallItem {
		g.run(ctx, []*operation{op}) // It would hold up the others.
		return op.result, op.err
	}
	g.mu.Lock()
	g.waiting = append(g.waiting, op)
	if !g.isRunning {
		g.isRunning = true
		go g.runWaiting()
	}
	g.mu.Unlock()
	select {
	case <-op.done:
		return op.result, op.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (g *group) runWaiting() {
	for ops := g.take(); len(ops) > 0; ops = g.take() {
		g.run(context.Background(), ops)
	}
}

func (g *group) take() []*operation {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting = slices.DeleteFunc(g.waiting, func(op *operation) bool { return op.ctx.Err() != nil })
	n := min(len(g.waiting), maxGroup)
	ops := g.waiting[:n:n]
	g.waiting, g.isRunning = g.waiting[n:], n > 0
	return ops
}

func (g *group) run(ctx context.Context, ops []*operation) {
	// Machines that lock rows in one order do not deadlock. If the server picks
	// another, it rolls one of them back, which is then tried again.
	slices.SortFunc(ops, func(a, b *operation) int { return bytes.Compare(a.values[0], b.values[0]) })
	size := 0
	arrays := make([][]byte, len(g.types))
	for column, elementType := range g.types {
		arrays[column] = encodeArray(elementType, ops, column)
		size += len(arrays[column])
	}
	rows, err := g.backend.query(ctx, size, g.statement, arrays...)
	byKey := make(map[string]row, len(rows))
	for _, row := range rows {
		byKey[string(row[0])] = row
	}
	for _, op := range ops {
		op.result, op.err = byKey[op.key], err
		if g.isWrite {
			delete(byKey, op.key) // Of two deletes of one version, only one took effect.
		}
		close(op.done)
	}
}

// These are the OIDs of PostgreSQL's types.
const (
	byteaType = 17
	textType  = 25
)

// encodeArray returns one value of each operation, in the binary format of an array.
func encodeArray(elementType uint32, ops []*operation, column int) []byte {
	const dimensions, hasNulls, lowerBound = 1, 0, 1
	var array []byte
	for _, field := range []uint32{dimensions, hasNulls, elementType, uint32(len(ops)), lowerBound} {
		array = binary.BigEndian.AppendUint32(array, field)
	}
	for _, op := range ops {
		array = binary.BigEndian.AppendUint32(array, uint32(len(op.values[column])))
		array = append(array, op.values[column]...)
	}
	return array
}
