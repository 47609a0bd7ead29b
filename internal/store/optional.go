package store

import "context"

// A FolderLister is a store that can name its top folders without listing all that is in them.
type FolderLister interface {
	Folders(ctx context.Context) ([]string, error)
}

// A Sweeper is a store in which killed processes leave things behind.
type Sweeper interface {
	// Sweep removes those below a folder, or below "" all. It removes no item.
	Sweep(ctx context.Context, folder string)
}
