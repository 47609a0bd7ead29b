//go:build unix

package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcptask/internal/mcptest"
)

// saved returns the contents of a record's files, checking that they are all that dir holds.
func saved(t *testing.T, m machine, r record, dir string) []string {
	t.Helper()
	var contents []string
	files, _ := r.fields["files"].([]any)
	for _, file := range files {
		path := file.(string)
		if !filepath.IsAbs(path) {
			path = m.path(path)
		}
		if !strings.HasPrefix(filepath.Clean(path), m.path(dir)+"/") {
			r.from.fatalf("%s is outside %s", path, dir)
		}
		contents = append(contents, m.read(path))
	}
	if entries, _ := os.ReadDir(m.path(dir)); len(entries) != len(files) {
		r.from.fatalf("%s holds %v", dir, entries)
	}
	slices.Sort(contents)
	return contents
}

func wantSaved(t *testing.T, m machine, r record, dir string, want ...string) {
	t.Helper()
	if got := saved(t, m, r, dir); !slices.Equal(got, want) {
		r.from.fatalf("saved %q, want %q", got, want)
	}
}

func TestSaveContentBlocks(t *testing.T) {
	in(t, eras, func(t *testing.T, s *server, m machine) {
		b64 := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
		s.On("resources/read", mcptest.Reply(mcptest.Parse(`{"contents":[{"uri":"notes://today", "text":"linked"}]}`)))
		s.Add(tool{Name: "media", Result: object{"content": []any{
			object{"type": "text", "text": "not a file"},
			object{"type": "image", "mimeType": "image/png", "data": b64("image")},
			object{"type": "audio", "mimeType": "audio/wav", "data": b64("audio")},
			object{"type": "resource", "resource": object{"uri": "file:///a/same.txt", "text": "embedded"}},
			object{"type": "resource", "resource": object{"uri": "file:///b/same.txt", "blob": b64("blob")}},
			object{"type": "resource_link", "uri": "notes://today", "name": "../../escaped"},
		}}})
		want := words("audio blob embedded image linked")
		r := m.run("call", "media", "--save", "out/first").ends(0)
		wantSaved(t, m, r, "out/first", want...)
		wantSaved(t, m, m.run("get", r.id(), "--save", "later").ends(0), "later", want...)
	})
}

// withArtifact adds the tool "film", whose job has one artifact, served by host.
func withArtifact(s, host *server, checksumOf string, serve http.HandlerFunc) {
	s.Add(tool{Name: "film", Result: object{"artifacts": []any{object{
		"url": host.Route("/film.mp4", serve), "content_type": "video/mp4", "size_bytes": len(checksumOf),
		"checksum_sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(checksumOf))),
	}}}})
}

func TestSaveArtifactSendsNoCredentialsElsewhere(t *testing.T) {
	t.Parallel()
	s, m := setup(t, jobs)
	withArtifact(s, mcptest.Start(t, jobs), "frames", func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.Header), secret) {
			t.Errorf("another origin got %v", r.Header)
		}
		fmt.Fprint(w, "frames")
	})
	r := m.with("MCPTASK_TOKEN", secret).run("jobs", "run", "film", "--save", "out", "-H", "X-Api-Key: "+secret).ends(0)
	wantSaved(t, m, r, "out", "frames")
}

func TestSaveFailureIsExit9AndLeavesNoFile(t *testing.T) {
	each(t, map[string]http.HandlerFunc{
		"a wrong checksum": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "FRAMES") },
		"not found":        http.NotFound,
		"cut short": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "6")
			fmt.Fprint(w, "fra")
		},
	}, func(t *testing.T, serve http.HandlerFunc) {
		s, m := setup(t, jobs)
		withArtifact(s, s, "frames", serve)
		r := m.run("jobs", "run", "film", "--save", "out").exits(exitOutput).record().has(`{"status":"completed", "error":{"kind":"output"}}`)
		wantSaved(t, m, r, "out")
		m.run("get", r.id()).ends(0)
	})
}
