// Package auth gets, keeps and renews OAuth tokens for MCP servers.
//
// [Login] is the only part that involves a person. A [Handler] serves every
// other command, and at worst says that a login is needed.
package auth

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// ErrLoginRequired is wrapped by the errors that [Login] would cure. Errors
// that may pass by themselves have a Temporary method that returns true.
var ErrLoginRequired = errors.New("login required")

// Options name a server and the place for its tokens.
type Options struct {
	Dir string // the folder of token files
	URL string // the MCP endpoint; its query is never sent to another host

	// HTTPClient lends its transport, which must add no credentials: it also
	// talks to authorization servers. Nil means the default one.
	HTTPClient *http.Client
	Client     Client
}

// Client is an OAuth client that the user registered. All of it is optional.
type Client struct {
	ID, Secret string
	KeyFile    string // a PEM private key, for private_key_jwt
	Scope      string // separated by spaces; replaces the scopes that the server suggests
}

// confidential reports whether the client can get tokens with no user.
func (c Client) confidential() bool { return c.Secret != "" || c.KeyFile != "" }

// key tells clients apart, but not two secrets of the same one.
func (c Client) key() string { return digest(c.ID + "\n" + c.Scope) }

func (c Client) check() error {
	if c.confidential() && c.ID == "" {
		return errors.New("a client secret or key needs MCPTASK_CLIENT_ID as well")
	}
	return nil
}

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:16])
}

// union returns the scopes of all lists, each once, in the order given.
func union(lists ...[]string) []string {
	var all []string
	for _, scope := range slices.Concat(lists...) {
		if !slices.Contains(all, scope) {
			all = append(all, scope)
		}
	}
	return all
}

func covers(have, want []string) bool {
	return !slices.ContainsFunc(want, func(scope string) bool { return !slices.Contains(have, scope) })
}

func joinScopes(scopes []string) string { return strings.Join(scopes, " ") }
