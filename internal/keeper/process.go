package keeper

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"os"
	"strings"
)

// A socket that cannot be reached does not show that its keeper is dead: its folder
// may be away, or we may be out of descriptors. So a socket's name ends in a tag that
// names the keeper's process, by its id and by when it started, since ids are reused.

const (
	tagSize      = 12
	socketSuffix = ".sock"
)

// errNoProcess is the system's word that no living process has an id.
var errNoProcess = errors.New("no such process")

func processTag(pid int, started string) string {
	sum := sha256.Sum256([]byte(started))
	tag := append(binary.BigEndian.AppendUint32(nil, uint32(pid)), sum[:4]...)
	return base32.StdEncoding.EncodeToString(tag)[:tagSize]
}

func ownTag() string {
	started, err := startTime(os.Getpid())
	if err != nil {
		started = rand.Text() // others cannot read it either, and go by the id alone
	}
	return processTag(os.Getpid(), started)
}

// IsDead reports whether the process of the keeper at socket is known to have ended.
func IsDead(socket string) bool {
	if !IsSession(socket) {
		return true
	}
	name := strings.TrimSuffix(socket, socketSuffix)
	tag := name[len(name)-tagSize:]
	decoded, _ := base32.StdEncoding.DecodeString(tag[:8]) // IsSession has checked the alphabet
	pid := int(int32(binary.BigEndian.Uint32(decoded)))
	if pid <= 0 {
		return true
	}
	started, err := startTime(pid)
	return errors.Is(err, errNoProcess) || err == nil && processTag(pid, started) != tag
}
