package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
)

const (
	maxRedirects   = 10
	maxAuthRetries = 2
	// throttlePause is the wait after a 429 that names none.
	throttlePause = 500 * time.Millisecond
)

// An Endpoint is a server's URL, shared by all conversations with it.
type Endpoint struct {
	URL       string
	Header    http.Header
	Transport http.RoundTripper
	Auth      auth.OAuthHandler // may be nil
	Trace     *Trace
	RetryFor  time.Duration // how long a cut stream is tried again

	mu        sync.Mutex
	movedTo   string
	holdUntil time.Time // the server asked for quiet until then
	holdFor   int       // with this status
}

// ErrAuth marks a failure to obtain credentials.
var ErrAuth = errors.New("not authorised")

// do returns a successful response, after any redirects and token renewals.
func (e *Endpoint) do(ctx context.Context, method string, header http.Header, body payload) (*http.Response, error) {
	target, err := e.admit()
	if err != nil {
		return nil, err
	}
	for redirects, renewals := 0, 0; ; {
		req, err := e.newRequest(ctx, method, target, header, body)
		if err != nil {
			return nil, err
		}
		resp, err := e.roundTrip(req, body.data)
		if err != nil {
			return nil, err
		}
		status := resp.StatusCode
		if status/100 == 2 {
			return resp, nil
		}
		refusal := e.refusal(resp)
		switch {
		case status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect:
			redirects++
			if target, err = e.follow(req.URL, resp, redirects); err != nil {
				return nil, &Error{Status: status, Err: err, Unsent: true, Permanent: true}
			}
		case (status == http.StatusUnauthorized || status == http.StatusForbidden) && e.Auth != nil && renewals < maxAuthRetries:
			renewals++
			if err := e.Auth.Authorize(ctx, req, resp); err != nil {
				return nil, authError(err)
			}
		default:
			return nil, refusal
		}
	}
}

// admit returns the URL to use, unless the server has asked for quiet.
func (e *Endpoint) admit() (string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if left := time.Until(e.holdUntil); left > 0 {
		return "", &Error{Status: e.holdFor, RetryAfter: left, Unsent: true,
			Err: fmt.Errorf("the server asks to wait %s", left.Round(time.Second))}
	}
	if e.movedTo != "" {
		return e.movedTo, nil
	}
	return e.URL, nil
}

func (e *Endpoint) newRequest(ctx context.Context, method, target string, header http.Header, body payload) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, target, body.reader())
	if err != nil {
		return nil, &Error{Err: errors.New("the server's URL is not valid"), Unsent: true, Permanent: true}
	}
	req.ContentLength = int64(len(body.data))
	req.GetBody = nil // or net/http may send the POST again by itself
	maps.Copy(req.Header, e.Header)
	maps.Copy(req.Header, header)
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	if req.Header.Get("Authorization") != "" {
		return req, nil
	}
	if user := req.URL.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
		return req, nil
	}
	return req, e.Authorize(req)
}

// Authorize adds the OAuth token, if there is one, to req.
func (e *Endpoint) Authorize(req *http.Request) error {
	if e.Auth == nil {
		return nil
	}
	source, err := e.Auth.TokenSource(req.Context())
	if err != nil || source == nil {
		return authError(err)
	}
	token, err := source.Token()
	if err != nil {
		return authError(err)
	}
	token.SetAuthHeader(req)
	return nil
}

// IsTemporary reports whether a failure to obtain credentials may pass by itself.
func IsTemporary(err error) bool {
	var passing interface{ Temporary() bool }
	return errors.As(err, &passing) && passing.Temporary()
}

func authError(err error) error {
	if err == nil {
		return nil
	}
	if IsTemporary(err) {
		return &Error{Err: err, Unsent: true}
	}
	return &Error{Err: fmt.Errorf("%w: %w", ErrAuth, err), Unsent: true, Permanent: true}
}

func (e *Endpoint) roundTrip(req *http.Request, body []byte) (*http.Response, error) {
	var connected atomic.Bool
	ctx := httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	e.Trace.sent(req.Method, req.Header, body)
	resp, err := e.Transport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		return nil, &Error{Err: causeOf(ctx, err), Unsent: !connected.Load(), Permanent: untrusted}
	}
	return resp, nil
}

// causeOf prefers the reason that ctx ended to the fault that this led to.
func causeOf(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the connection closed before the reply")
	}
	return err
}

func (e *Endpoint) follow(from *url.URL, resp *http.Response, redirects int) (string, error) {
	to, err := from.Parse(resp.Header.Get("Location"))
	switch {
	case err != nil:
		return "", errors.New("the redirect names no valid URL")
	case redirects > maxRedirects:
		return "", fmt.Errorf("more than %d redirects", maxRedirects)
	case to.Scheme != from.Scheme || !strings.EqualFold(to.Host, from.Host):
		return "", fmt.Errorf("the redirect to another origin, %s://%s, is not followed; name that server instead", to.Scheme, to.Host)
	}
	to.User = from.User
	if resp.StatusCode == http.StatusPermanentRedirect {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.movedTo = to.String()
	}
	return to.String(), nil
}
