// Package postgres keeps items as the rows of one table.
//
// Each operation is a single unnamed statement, and relies on no state of the
// session, such as an advisory lock or a prepared statement. So it also works
// behind a pooler that gives each transaction another connection.
package postgres

import (
	"context"
	"strconv"
	"strings"

	"mcptask/internal/store"
	"mcptask/internal/store/remote"
)

// The C collation sorts by bytes, so that the names in a folder are one range of the index.
const createTable = `CREATE TABLE IF NOT EXISTS mcptask_journal (
	name    text COLLATE "C" PRIMARY KEY,
	version text NOT NULL,
	head    bytea NOT NULL,
	body    bytea NOT NULL
)`

// durably ends each write. Where the server is set to answer before a commit is
// on disk, it overrides that for this one transaction.
const durably = ` RETURNING CASE WHEN current_setting('synchronous_commit') = 'off'
	THEN set_config('synchronous_commit', 'on', true) END`

const (
	selectHead = `SELECT version, head FROM mcptask_journal WHERE name = $1`
	selectItem = `SELECT version, head, octet_length(body)::text,
		CASE WHEN octet_length(body) <= $2::text::integer THEN body END
		FROM mcptask_journal WHERE name = $1`
	insertItem = `INSERT INTO mcptask_journal (name, version, head, body) VALUES ($1, $2, $3, $4) ON CONFLICT (name) DO NOTHING` + durably
	updateItem = `UPDATE mcptask_journal SET version = $2, head = $3, body = $4 WHERE name = $1 AND version = $5` + durably
	deleteItem = `DELETE FROM mcptask_journal WHERE name = $1 AND version = $2` + durably

	selectNames = `SELECT name FROM mcptask_journal WHERE name > $1 AND name < $2 ORDER BY name LIMIT $3::text::integer`
	// selectFolders finds one name in each folder, and jumps past the rest: '0' follows '/'.
	selectFolders = `WITH RECURSIVE folders (folder) AS (
		SELECT $1::text || split_part(substr(min(name), length($1::text) + 1), '/', 1)
			FROM mcptask_journal WHERE name > $1::text AND name < $2
		UNION ALL
		SELECT (SELECT $1::text || split_part(substr(min(name), length($1::text) + 1), '/', 1)
			FROM mcptask_journal WHERE name >= folder || '0' AND name < $2)
			FROM folders WHERE folder IS NOT NULL
	) SELECT folder FROM folders WHERE folder IS NOT NULL`
)

const (
	pageSize = 1000
	// smallBody is the most that is read before its size, and so its time limit, is known.
	smallBody = 256 << 10
)

// A Backend is the [remote.Backend] in a PostgreSQL database.
type Backend struct {
	pool    *pool
	address string
}

// New returns the backend at a URL. It connects only when it is used.
func New(url string) (*Backend, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	return &Backend{pool: newPool(config), address: address(config)}, nil
}

// Address implements [remote.Backend].
func (b *Backend) Address() string { return b.address }

// Close implements [remote.Backend].
func (b *Backend) Close() { b.pool.closeIdle() }

// Read implements [remote.Backend].
func (b *Backend) Read(ctx context.Context, name string, withBody bool) (store.Item, store.Version, error) {
	if !withBody {
		row, err := b.queryRow(ctx, 0, store.ErrNotFound, selectHead, []byte(name))
		if err != nil {
			return store.Item{}, store.Absent, err
		}
		return store.Item{Head: row[1]}, store.Version(row[0]), nil
	}
	for limit := smallBody; ; {
		row, err := b.queryRow(ctx, limit, store.ErrNotFound, selectItem, []byte(name), []byte(strconv.Itoa(limit)))
		if err != nil {
			return store.Item{}, store.Absent, err
		}
		size, _ := strconv.Atoi(string(row[2]))
		if size <= limit {
			return store.Item{Head: row[1], Body: row[3]}, store.Version(row[0]), nil
		}
		limit = size
	}
}

// Put implements [remote.Backend].
func (b *Backend) Put(ctx context.Context, name string, item store.Item, old store.Version, nonce string) (store.Version, error) {
	statement, args := insertItem, [][]byte{[]byte(name), []byte(nonce), notNull(item.Head), notNull(item.Body)}
	if old != store.Absent {
		statement, args = updateItem, append(args, []byte(old))
	}
	if _, err := b.queryRow(ctx, len(item.Head)+len(item.Body), store.ErrConflict, statement, args...); err != nil {
		return store.Absent, err
	}
	return store.Version(nonce), nil
}

// Delete implements [remote.Backend].
func (b *Backend) Delete(ctx context.Context, name string, old store.Version) error {
	_, err := b.queryRow(ctx, 0, store.ErrConflict, deleteItem, []byte(name), []byte(old))
	return err
}

// List implements [remote.Backend].
func (b *Backend) List(ctx context.Context, prefix, cursor string) (remote.Page, error) {
	names, err := b.queryColumn(ctx, selectNames, []byte(max(prefix, cursor)), endOf(prefix), []byte(strconv.Itoa(pageSize)))
	if len(names) == pageSize {
		return remote.Page{Names: names, Next: names[pageSize-1]}, nil
	}
	return remote.Page{Names: names}, err
}

// Folders implements [remote.Backend].
func (b *Backend) Folders(ctx context.Context, prefix, _ string) (remote.Page, error) {
	names, err := b.queryColumn(ctx, selectFolders, []byte(prefix), endOf(prefix))
	return remote.Page{Names: names}, err
}

// endOf returns the first name after all those with a prefix that ends in a slash.
func endOf(prefix string) []byte { return []byte(strings.TrimSuffix(prefix, "/") + "0") }

// notNull keeps the driver from sending an empty value as NULL.
func notNull(value []byte) []byte {
	if value == nil {
		return []byte{}
	}
	return value
}
