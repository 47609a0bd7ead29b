//go:build unix

package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"sync"
	"testing"
	"time"
)

// Stored files are named after their server's URL, so pinned ones need a URL that never changes.
// This name exists nowhere: a proxy on loopback leads it to the test's own server.
const (
	siteHost = "mcp.test"
	siteURL  = "https://" + siteHost + "/mcp"
)

// atSite serves h as siteURL, and returns the machine with that as its default server.
func atSite(t *testing.T, m machine, h http.Handler) machine {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{DNSNames: []string{siteHost}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)

	site := httptest.NewUnstartedServer(h)
	site.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}
	site.StartTLS()
	t.Cleanup(site.Close)
	proxy := httptest.NewServer(tunnelTo(site.Listener.Addr().String()))
	t.Cleanup(proxy.Close)

	trusted := m.write("site.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	return m.on(siteURL).with("HTTPS_PROXY", proxy.URL).with("MCPTASK_CACERT", trusted)
}

// tunnelTo is a proxy that leads every CONNECT to one address.
func tunnelTo(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		site, err := net.Dial("tcp", address)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer site.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			defer client.Close()
			_, _ = io.Copy(client, site)
		}()
		_, _ = io.Copy(site, client)
	}
}

// loginGate puts a server behind OAuth. It accepts only the token that it gave out last, and
// renews one only for the client and refresh token of the first login.
type loginGate struct {
	mu       sync.Mutex
	accepted string
}

func (g *loginGate) accept(token string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.accepted = token
}

func (g *loginGate) around(next http.Handler) http.Handler {
	reply := func(w http.ResponseWriter, status int, body string) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/register", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusCreated, `{"client_id":"test-client","client_secret":"test-secret","token_endpoint_auth_method":"client_secret_post"}`)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		token := "first"
		if r.FormValue("refresh_token") == "first-refresh" {
			token = "second"
		} else if r.FormValue("code") != "test-code" {
			reply(w, http.StatusBadRequest, `{"error":"invalid_grant"}`)
			return
		}
		if r.FormValue("client_id") != "test-client" || r.FormValue("client_secret") != "test-secret" {
			reply(w, http.StatusUnauthorized, `{"error":"invalid_client"}`)
			return
		}
		g.accept(token + "-access")
		reply(w, http.StatusOK, fmt.Sprintf(`{"token_type":"Bearer","access_token":"%s-access","refresh_token":"%[1]s-refresh","scope":"run"}`, token))
	})
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		allowed := r.Header.Get("Authorization") == "Bearer "+g.accepted
		g.mu.Unlock()
		if !allowed {
			w.Header().Set("WWW-Authenticate", `Bearer scope="run"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
	return mux
}

// logInAtSite runs auth login, and plays the browser of a user who agrees.
func logInAtSite(t *testing.T, m machine) {
	page := regexp.MustCompile(`(https://\S+/authorize\S+)\s`)
	p := m.start("auth", "login", "--no-browser")
	p.until("it shows the page", func() bool { return page.MatchString(p.stderr.String()) })
	address, err := url.Parse(page.FindStringSubmatch(p.stderr.String())[1])
	must(t, err)
	query := address.Query()
	response, err := http.Get(query.Get("redirect_uri") + "?code=test-code&state=" + url.QueryEscape(query.Get("state")))
	must(t, err)
	must(t, response.Body.Close())
	p.wait().exits(0)
}
