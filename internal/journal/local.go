package journal

import "mcptask/internal/store/file"

// InFolder returns the journal in a folder of this machine.
func InFolder(dir string) *Journal {
	files := file.New(dir)
	return New(files, files)
}
