//go:build interop

// Package interop drives the built mcptask binary against servers that others
// wrote, each started on loopback for one test. It needs Node 22, curl and ps:
//
//	npm ci --prefix test/interop
//	go test -tags interop ./test/interop
package interop

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var (
	sourceDir string // this package's folder
	binDir    string // holds mcptask and mcpgo, built once for all tests
	nodeDir   string // holds node
)

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		log.Fatal(err)
	}
}

func buildAndRun(m *testing.M) (err error) {
	if sourceDir, err = os.Getwd(); err != nil {
		return err
	}
	if nodeDir, err = findNode(); err != nil {
		return err
	}
	for _, program := range []string{"curl", "ps"} {
		if _, err := exec.LookPath(program); err != nil {
			return err
		}
	}
	if binDir, err = os.MkdirTemp("", "interop"); err != nil {
		return err
	}
	defer os.RemoveAll(binDir)

	for _, dir := range []string{"../../cmd/mcptask", "mcpgo"} {
		if out, err := exec.Command("go", "build", "-C", dir, "-o", binDir, ".").CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %w\n%s", dir, err, out)
		}
	}
	m.Run()
	return nil
}

// findNode returns the folder of the real executable, since a version
// manager's shim would not work in the bare environment that tests get.
func findNode() (string, error) {
	if _, err := os.Stat("node_modules"); err != nil {
		return "", fmt.Errorf("run npm ci in test/interop first: %w", err)
	}
	const probe = `if (parseInt(process.versions.node) < 22) process.exit(1); process.stdout.write(process.execPath)`
	path, err := exec.Command("node", "-e", probe).Output()
	if err != nil {
		return "", fmt.Errorf("these tests need Node 22 or later on PATH: %w", err)
	}
	return filepath.Dir(string(path)), nil
}
