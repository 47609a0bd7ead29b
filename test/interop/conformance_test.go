//go:build interop

package interop

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
)

// unsupportedScenarios must go on failing, and docs/auth.md must say why.
var unsupportedScenarios = map[string]bool{
	"auth/2025-03-26-oauth-metadata-backcompat": true,
	"auth/cross-app-access-complete-flow":       true,
}

// conformance runs the official suite and returns what it printed.
func conformance(t *testing.T, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*runLimit)
	defer cancel()
	out, err := newMachine(t).command(ctx, node("node_modules/@modelcontextprotocol/conformance/dist/index.js", args...)...).CombinedOutput()
	return string(out), err
}

func TestConformance(t *testing.T) {
	list, err := conformance(t, "list", "--client")
	scenarios := regexp.MustCompile(`(?m)^  - (\S+)`).FindAllStringSubmatch(list, -1)
	if want := 4 + 22; err != nil || len(scenarios) != want {
		t.Fatalf("want %d client scenarios, got (error %v):\n%s", want, err, list)
	}
	for _, match := range scenarios {
		scenario := match[1]
		t.Run(scenario, func(t *testing.T) {
			// The suite times the reconnection in sse-retry, so the core scenarios run alone.
			if strings.HasPrefix(scenario, "auth/") {
				t.Parallel()
			}
			client := shellquote.Join(node("testdata/conformance-client.mjs")...)
			out, err := conformance(t, "client", "--command", client, "--scenario", scenario, "--timeout", "120000")
			verdict := "OVERALL: PASSED"
			if unsupportedScenarios[scenario] {
				verdict = "OVERALL: FAILED"
			}
			if !strings.Contains(out, verdict) {
				t.Errorf("want %q, got (error %v):\n%s", verdict, err, out)
			}
		})
	}
}

func TestUnsupportedScenariosAreDocumented(t *testing.T) {
	doc, err := os.ReadFile(filepath.Join(sourceDir, "../../docs/auth.md"))
	if err != nil {
		t.Fatal(err)
	}
	for scenario := range unsupportedScenarios {
		if name := strings.TrimPrefix(scenario, "auth/"); !strings.Contains(string(doc), name) {
			t.Errorf("docs/auth.md does not mention %s", name)
		}
	}
}
