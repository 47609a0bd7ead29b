package keeper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// maxFolder leaves room for a socket's name within the 104 bytes that macOS allows.
const maxFolder = 70

func folderName() string { return fmt.Sprintf("mcptask-%d", max(os.Getuid(), 0)) }

// socketFolder returns a folder that only this user can enter.
func socketFolder(lastResort string) (string, error) {
	for _, parent := range []string{os.TempDir(), "/tmp", lastResort} {
		dir := filepath.Join(parent, folderName())
		if filepath.IsAbs(dir) && len(dir) <= maxFolder {
			if _ = os.Mkdir(dir, 0o700); isPrivate(dir) {
				return dir, nil
			}
		}
	}
	return "", errors.New("a stdio server needs a folder for its socket; set TMPDIR to a short path that can be written")
}

// IsSession reports whether a handle's session names a keeper's socket. A
// record may name any path, and no other is ever dialled.
func IsSession(session string) bool {
	dir, name := filepath.Split(session)
	if !filepath.IsAbs(dir) || !strings.HasPrefix(filepath.Base(dir), "mcptask-") {
		return false
	}
	matched, _ := regexp.MatchString(`^[0-9a-f]{12}-[A-Z2-7]{12}\.sock$`, name)
	return matched
}

// connect greets the keeper at socket.
func connect(ctx context.Context, socket string, want byte) (*pipe, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	unhook := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	greeting := []byte{want}
	if _, err = conn.Write(greeting); err == nil {
		_, err = io.ReadFull(conn, greeting)
	}
	if !unhook() {
		err = fmt.Errorf("the server's keeper does not answer: %w", os.ErrDeadlineExceeded)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &pipe{UnixConn: conn.(*net.UnixConn), socket: socket}, nil
}

// removeIfDead removes the socket of a keeper that was killed. A new one may
// only be about to listen.
func removeIfDead(socket string, dialErr error) {
	if info, err := os.Lstat(socket); err == nil && errors.Is(dialErr, errRefused) && time.Since(info.ModTime()) > time.Minute {
		os.Remove(socket)
	}
}
