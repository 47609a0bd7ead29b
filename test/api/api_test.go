// Package api checks that the public packages still offer what the last release did.
//
// The release's API is kept in testdata as Go export data, so the check needs no git history.
// To move it to a new release, run this in a checkout of that release:
//
//	go -C test/api test -run TestPublicPackages -record "$PWD"
//
// It is a module of its own to keep apidiff out of the product's dependencies.
package api

import (
	"bytes"
	"flag"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

const module = "mcptask"

var record = flag.String("record", "", "store the API of the checkout in this `folder` as the release's")

func TestPublicPackagesKeepTheReleasedAPI(t *testing.T) {
	for _, name := range []string{"client", "poll", "output"} {
		t.Run(name, func(t *testing.T) {
			stored := filepath.Join("testdata", name+".export")
			if *record != "" {
				must(t, os.WriteFile(stored, export(t, *record, name), 0o644))
			}
			released, err := os.ReadFile(stored)
			must(t, err)
			for _, change := range breakingChanges(t, name, released, export(t, "../..", name)) {
				t.Error(change)
			}
		})
	}
}

// export returns the API of a package in the module at root. It holds no file names.
func export(t *testing.T, root, name string) []byte {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Dir: root, Mode: packages.NeedName | packages.NeedTypes}, "./"+name)
	must(t, err)
	if packages.PrintErrors(loaded) > 0 {
		t.Fatalf("%s does not build", name)
	}
	var data bytes.Buffer
	must(t, gcexportdata.Write(&data, nil, loaded[0].Types))
	return data.Bytes()
}

// breakingChanges lists what apidiff finds incompatible between two exports of a package.
func breakingChanges(t *testing.T, name string, before, after []byte) []string {
	t.Helper()
	var breaking []string
	for _, change := range apidiff.Changes(read(t, name, before), read(t, name, after)).Changes {
		if !change.Compatible {
			breaking = append(breaking, change.Message)
		}
	}
	return breaking
}

// read decodes an export, and moves the internal types that it reaches into the package itself.
// apidiff compares another package's types only by name, so it would reject every alias of an
// internal type, and would miss any change inside one.
func read(t *testing.T, name string, data []byte) *types.Package {
	t.Helper()
	reached := map[string]*types.Package{}
	public, err := gcexportdata.Read(bytes.NewReader(data), token.NewFileSet(), reached, module+"/"+name)
	must(t, err)
	for path, internal := range reached {
		if !strings.HasPrefix(path, module+"/internal/") {
			continue
		}
		for _, declared := range internal.Scope().Names() {
			typeName, isType := internal.Scope().Lookup(declared).(*types.TypeName)
			if isType {
				// The prefix makes the name unexported, so apidiff matches the type by its uses.
				*typeName = *types.NewTypeName(token.NoPos, public, internal.Name()+"."+declared, typeName.Type())
			}
		}
	}
	return public
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
