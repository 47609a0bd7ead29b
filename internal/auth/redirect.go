package auth

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const loginTimeout = 10 * time.Minute

// A redirect takes the answer to one login, from the browser or pasted.
type redirect struct {
	uri     string
	state   string // ties an answer to this login
	server  *http.Server
	answers chan url.Values
}

// listen serves the redirect on port. With 0 it prefers the port of the earlier
// URI, for which a client may be registered already.
func listen(port int, earlier string) (*redirect, error) {
	address := net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
	first := address
	if u, err := url.Parse(earlier); err == nil && u.Host != "" && port == 0 {
		first = u.Host
	}
	listener, err := net.Listen("tcp", first)
	if err != nil && first != address {
		listener, err = net.Listen("tcp", address)
	}
	if err != nil {
		return nil, fmt.Errorf("waiting for the browser: %w", err)
	}
	r := &redirect{uri: "http://" + listener.Addr().String() + "/callback", state: rand.Text(), answers: make(chan url.Values, 1)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /callback", r.callback)
	r.server = &http.Server{Handler: mux, ReadHeaderTimeout: requestTimeout}
	go r.server.Serve(listener) //nolint:errcheck // it ends when closed
	return r, nil
}

func (r *redirect) close() { r.server.Close() }

func (r *redirect) isAnswer(query url.Values) bool {
	return query.Get("state") == r.state && (query.Get("code") != "" || query.Has("error"))
}

func (r *redirect) callback(w http.ResponseWriter, req *http.Request) {
	query := req.URL.Query()
	if !r.isAnswer(query) { // an old tab must not end this login
		http.Error(w, "This is not the login that mcptask is waiting for.", http.StatusBadRequest)
		return
	}
	// Sent whole before the answer is passed on, since that closes the server.
	const page = "You can close this tab. The terminal shows how the login went.\n"
	w.Header().Set("Content-Length", strconv.Itoa(len(page)))
	fmt.Fprint(w, page)
	_ = http.NewResponseController(w).Flush()
	select {
	case r.answers <- query:
	default:
	}
}

// wait returns the first answer to arrive by either way.
func (r *redirect) wait(ctx context.Context, pasted io.Reader) (url.Values, error) {
	lines := make(chan string, 1)
	if pasted != nil {
		go sendFirstLine(pasted, lines)
	}
	select {
	case query := <-r.answers:
		return query, nil
	case line := <-lines:
		u, err := url.Parse(line)
		if err != nil || !r.isAnswer(u.Query()) {
			return nil, errors.New("that is not the address this login ended on; paste all of it, from " + r.uri + " on")
		}
		return u.Query(), nil
	case <-time.After(loginTimeout):
		return nil, fmt.Errorf("the login was not finished within %s", loginTimeout)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// sendFirstLine sends nothing if r has only blank lines.
func sendFirstLine(r io.Reader, lines chan<- string) {
	for scanner := bufio.NewScanner(r); scanner.Scan(); {
		if line := strings.Trim(scanner.Text(), " \t\"'"); line != "" {
			lines <- line
			return
		}
	}
}
