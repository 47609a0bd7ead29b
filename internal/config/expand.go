package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// An expander replaces the ${...} references of one entry.
type expander struct {
	project string   // the config file's project folder, or ""
	secrets []string // the values it took from secret-named variables
}

// expand makes one pass: a reference inside a variable's value stays as it is.
func (x *expander) expand(text string) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		reference, after, closed := strings.Cut(rest, "}")
		if !closed {
			return "", errors.New("a ${ has no closing }")
		}
		value, err := x.lookup(reference)
		if err != nil {
			return "", err
		}
		out.WriteString(value)
		text = after
	}
}

func (x *expander) lookup(reference string) (string, error) {
	switch reference {
	case "workspaceFolder", "workspaceRoot":
		return x.workspace()
	case "workspaceFolderBasename":
		dir, err := x.workspace()
		return filepath.Base(dir), err
	case "userHome":
		return os.UserHomeDir()
	case "pathSeparator", "/":
		return string(filepath.Separator), nil
	}
	name, fallback, hasFallback := strings.Cut(reference, ":-")
	if strings.Contains(fallback, "${") {
		return "", errors.New("a default cannot hold another ${...}")
	}
	if id, ok := strings.CutPrefix(name, "input:"); ok {
		variable := strings.ToUpper(strings.Join(nameWords(id), "_"))
		return "", fmt.Errorf("only VS Code can ask for ${input:%s}; write ${env:%s} instead, and set that variable", id, variable)
	}
	name = strings.TrimPrefix(name, "env:")
	if !isVariableName(name) {
		return "", errors.New("a ${...} is none of ${VAR}, ${env:VAR}, ${VAR:-default}, ${workspaceFolder} and ${userHome}")
	}
	value, set := os.LookupEnv(name)
	switch {
	case value == "" && hasFallback:
		value = fallback
	case !set:
		return "", fmt.Errorf("the environment variable %s is not set", name)
	}
	if isSecretName(name) {
		x.secrets = append(x.secrets, value)
	}
	return value, nil
}

func (x *expander) workspace() (string, error) {
	if x.project == "" {
		return os.Getwd()
	}
	return x.project, nil
}

// isReference reports whether s is one ${...} with no default, which could be a secret.
func isReference(s string) bool {
	return strings.HasPrefix(s, "${") && strings.IndexByte(s, '}') == len(s)-1 && !strings.Contains(s, ":-")
}

func isVariableName(s string) bool {
	return s != "" && onlyAlphanumericOr(s, "_")
}
