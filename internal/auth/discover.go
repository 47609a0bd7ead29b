package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	sdkauth "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// An authority is the authorization server of an MCP server.
type authority struct {
	*oauthex.AuthServerMeta
	resource  string   // the MCP server's name there
	suggested []string // the scopes that the MCP server lists
	guessed   bool     // nothing is published, so the endpoints are the defaults
}

func (w *web) discover(ctx context.Context, c challenge) (*authority, error) {
	resource, err := w.resourceMetadata(ctx, c.MetadataURL)
	if err != nil {
		return nil, fmt.Errorf("reading the server's OAuth metadata: %w", err)
	}
	// Before 2025-06-18 a server published none, and was its own authority.
	issuer := origin(w.endpoint)
	a := &authority{resource: issuer + w.endpoint.EscapedPath()}
	if resource != nil {
		// With a closing slash the SDK would look in the wrong places.
		issuer = strings.TrimSuffix(resource.AuthorizationServers[0], "/")
		a.resource, a.suggested = resource.Resource, resource.ScopesSupported
	}
	a.AuthServerMeta, err = sdkauth.GetAuthServerMetadata(ctx, issuer, w.client())
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading the metadata of %q: %w", issuer, w.cause(err))
	case a.AuthServerMeta == nil && resource != nil:
		return nil, fmt.Errorf("the authorization server %q publishes no metadata", issuer)
	case a.AuthServerMeta == nil:
		a.guessed = true
		a.AuthServerMeta = &oauthex.AuthServerMeta{
			Issuer:                        issuer,
			AuthorizationEndpoint:         issuer + "/authorize",
			TokenEndpoint:                 issuer + "/token",
			RegistrationEndpoint:          issuer + "/register",
			CodeChallengeMethodsSupported: []string{"S256"},
		}
	}
	return a, nil
}

// resourceMetadata returns nil if the server publishes none. The SDK's getter
// will not do: its errors do not tell "none" from "that of another server".
func (w *web) resourceMetadata(ctx context.Context, named string) (*oauthex.ProtectedResourceMetadata, error) {
	root := origin(w.endpoint) + "/.well-known/oauth-protected-resource"
	places := []string{root + strings.TrimRight(w.endpoint.EscapedPath(), "/"), root}
	if named != "" {
		places = slices.Insert(places, 0, named)
	}
	for _, place := range slices.Compact(places) {
		var meta oauthex.ProtectedResourceMetadata
		found, err := w.getJSON(ctx, place, &meta)
		switch {
		case err != nil:
			return nil, err
		case !found || meta.Resource == "":
			continue
		case !w.isResource(meta.Resource):
			other, _, _ := strings.Cut(meta.Resource, "?")
			return nil, fmt.Errorf("it describes %.200q, which is not this server", other)
		case len(meta.AuthorizationServers) == 0:
			return nil, errors.New("it names no authorization server")
		}
		return &meta, nil
	}
	return nil, nil
}

// isResource reports whether resource is the endpoint or lies above it. A token
// for any other would let this server act as the user there.
func (w *web) isResource(resource string) bool {
	u, err := url.Parse(resource)
	return err == nil && origin(u) == origin(w.endpoint) &&
		strings.HasPrefix(w.endpoint.Path+"/", strings.TrimRight(u.Path, "/")+"/")
}

// getJSON reports false for a reply that is no JSON, such as a site's catch-all page.
func (w *web) getJSON(ctx context.Context, address string, v any) (bool, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return false, withoutURL(err)
	}
	req.Header.Set("Accept", "application/json")
	resp, err := w.client().Do(req)
	if err != nil {
		return false, w.cause(err)
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK && json.NewDecoder(resp.Body).Decode(v) == nil, nil
}

// checkIssuer keeps a client's credentials from a server that did not issue them.
func (a *authority) checkIssuer(earlier *grant) error {
	if earlier.Issuer == a.Issuer {
		return nil
	}
	return fmt.Errorf("the client %q belongs to %q, but the server now names %q; if that is right, run `mcptask auth logout` first",
		earlier.Client.ID, earlier.Issuer, a.Issuer)
}
