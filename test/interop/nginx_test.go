//go:build interop

package interop

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// nginxConfig leaves every limit at its default, unless a test's directives change it.
const nginxConfig = `
daemon off;
master_process off;
user %s;
pid nginx.pid;
events {}
http {
  client_body_temp_path body;
  proxy_temp_path proxy;
  fastcgi_temp_path fastcgi;
  uwsgi_temp_path uwsgi;
  scgi_temp_path scgi;
  log_format passed escape=none '$connection $server_protocol $upstream_addr $request_method $request_body';
  access_log access.log passed if=$upstream_addr;
  upstream replicas { %s }
  server {
    listen %s ssl;
    http2 on;
    ssl_certificate cert.pem;
    ssl_certificate_key key.pem;
    location / {
      proxy_pass http://replicas;
      proxy_set_header Host 127.0.0.1;
      %s
    }
  }
}`

// A gateway is a real nginx that speaks HTTP/2, in front of servers on loopback.
type gateway struct {
	*machine // nginx's own
	origin   string
}

// serveNginx starts nginx with directives for its upstream and for its one location.
func serveNginx(t *testing.T, upstream, location string) gateway {
	t.Helper()
	program, err := exec.LookPath("nginx")
	if err != nil {
		t.Fatalf("this test needs nginx 1.30 on PATH: %v", err)
	}
	host := newMachine(t)
	// The certificate of Go's test servers is made out to 127.0.0.1, and the port is free.
	lender := httptest.NewTLSServer(nil)
	address := lender.Listener.Addr().String()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{
		"cert.pem":   pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		"key.pem":    pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"nginx.conf": fmt.Appendf(nil, nginxConfig, userAndGroup(t), upstream, address, location),
	} {
		if err := os.WriteFile(filepath.Join(host.home, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}

	g := gateway{host, "https://" + address}
	cmd := host.command(t.Context(), program, "-p", host.home, "-c", "nginx.conf", "-e", "error.log")
	lender.Close()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait() // The end of the test kills it.
		t.Logf("nginx's errors:\n%s", excerpt(g.read("error.log")))
	})
	// Nginx writes its pid once it listens.
	for deadline := time.Now().Add(runLimit); g.read("nginx.pid") == ""; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) || strings.Contains(g.read("error.log"), "[emerg]") {
			t.Fatal("nginx never listened")
		}
	}
	return g
}

// userAndGroup names our own, since under root nginx looks for a group that may not exist.
func userAndGroup(t *testing.T) string {
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	group, err := user.LookupGroupId(me.Gid)
	if err != nil {
		t.Fatal(err)
	}
	return me.Username + " " + group.Name
}

func (g gateway) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(g.home, name)) // It may not be there yet.
	return string(content)
}

// line returns mcptask's arguments for a command on the server at path.
func (g gateway) line(path, command string) []string {
	return words(command, "-s", g.origin+path, "--cacert", filepath.Join(g.home, "cert.pem"))
}

// passedCalls returns the log's line for each tool call that nginx passed on.
// A line has the connection, the protocol, the replica, the method and the body.
func (g gateway) passedCalls() (requests [][]string) {
	for line := range strings.Lines(g.read("access.log")) {
		if strings.Contains(line, `"tools/call"`) {
			requests = append(requests, strings.SplitN(line, " ", 5))
		}
	}
	return requests
}

func replica(s httpServer) string { return "server " + net.JoinHostPort("127.0.0.1", s.port) + ";" }
