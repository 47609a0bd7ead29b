package auth

import (
	"context"
	"fmt"
	"net/url"
	"strings"
)

// nextOfClient gets a token by the client-credentials grant. Nothing is spent,
// so it needs no lock, and the store is only a cache.
func (h *Handler) nextOfClient(ctx context.Context, c *challenge) (*grant, error) {
	client := h.options.Client
	if err := client.check(); err != nil {
		return nil, err
	}
	w, err := newWeb(h.options)
	if err != nil {
		return nil, err
	}
	g, err := h.clientGrant(ctx, w, c)
	if err != nil {
		return nil, err
	}
	form := url.Values{"grant_type": {grantCredentials}}
	if len(g.Requested) > 0 {
		form.Set("scope", joinScopes(g.Requested))
	}
	if err := g.fetch(ctx, w, client, form); err != nil {
		if code := refusalCode(err); code == "unauthorized_client" || code == "unsupported_grant_type" {
			return nil, fmt.Errorf("%w: the client cannot get a token without a user: %w", ErrLoginRequired, err)
		}
		return nil, fmt.Errorf("getting a token for the client %q: %w", client.ID, err)
	}
	g.Client.Secret, g.RefreshToken = "", "" // the environment has all it takes
	_ = h.store.update(ctx, func(st *state) error {
		if st.Clients == nil {
			st.Clients = map[string]*grant{}
		}
		st.Clients[client.key()] = g
		return nil
	})
	return g, nil
}

// clientGrant says where to ask and for what: as before if the token is merely
// due, and as the server now says if it challenged.
func (h *Handler) clientGrant(ctx context.Context, w *web, c *challenge) (*grant, error) {
	earlier := h.current.Load()
	if c == nil {
		again := *earlier
		return &again, nil
	}
	a, err := w.discover(ctx, *c)
	if err != nil {
		return nil, err
	}
	scopes := c.Scopes
	if earlier != nil {
		if err := a.checkIssuer(earlier); err != nil {
			return nil, err
		}
		if c.stepUp && covers(earlier.Requested, c.Scopes) {
			return nil, errNoScopeHelps(*c)
		}
		scopes = union(earlier.Requested, c.Scopes)
	}
	switch fixed := strings.Fields(h.options.Client.Scope); {
	case len(fixed) > 0 && c.stepUp && earlier != nil:
		return nil, fmt.Errorf("the server wants the scope %q; add it to MCPTASK_SCOPE", joinScopes(c.Scopes))
	case len(fixed) > 0:
		scopes = fixed
	case len(scopes) == 0:
		scopes = a.suggested
	}
	client, err := a.given(h.options.Client)
	return newGrant(grantCredentials, a, client, scopes), err
}
