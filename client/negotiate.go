package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptask/internal/wire"
)

// probePatience is how long a stdio server may ignore server/discover.
const probePatience = 3 * time.Second

// negotiate opens a session in the wanted era, or else in the best one.
func (c *Client) negotiate(ctx context.Context, wanted Era) (*session, error) {
	if wanted == Legacy {
		return c.openLegacy(ctx)
	}
	known := c.recallInfo(wanted)
	if known.Era == Modern && c.endpoint != nil {
		s, err := c.dial(ctx, "")
		if err == nil {
			s.agree(known)
			s.remembered = true
		}
		return s, err
	}
	if known.Era == Legacy {
		s, err := c.openLegacy(ctx)
		if err == nil && bytes.Equal(mustMarshal(s.info), mustMarshal(known)) {
			return s, nil
		}
		if err == nil {
			s.close() // it has changed, and may have a better era now
		}
	}

	s, sure, err := c.probe(ctx, wanted == Modern || known.Era == Modern, wanted == Modern)
	if err != nil {
		return nil, err
	}
	if s.era == Modern && wanted == "" && known.Era != Modern && !s.info.offersTasks() {
		s, sure = c.preferTasks(ctx, s)
	}
	if sure {
		c.rememberInfo(wanted, s.info)
	}
	return s, nil
}

// preferTasks trades a modern session without tasks for a legacy one with them.
func (c *Client) preferTasks(ctx context.Context, modern *session) (_ *session, sure bool) {
	legacy, err := c.openLegacy(ctx)
	switch {
	case err != nil:
		w := asError(err).cause
		return modern, w == nil || w.Refused() || !isOutage(w)
	case legacy.info.offersTasks():
		modern.close()
		return legacy, true
	}
	legacy.close()
	return modern, true
}

// probe tries server/discover, and then initialize. It is sure of the era
// unless a passing fault may have hidden a modern server.
func (c *Client) probe(ctx context.Context, patient, modernOnly bool) (_ *session, sure bool, _ error) {
	s, err := c.dial(ctx, "")
	if err != nil {
		return nil, false, err
	}
	discovery := c.fly(s.conn.Call, c.newRequest(Modern, "server/discover", params{}), nil)
	defer discovery.abort()
	if s.web != nil || patient {
		<-discovery.done
	}
	var probeErr error
	if discovery.within(ctx, probePatience) {
		if probeErr = s.discovered(discovery); probeErr == nil {
			return s, true, nil
		}
		if modernOnly || !mayBeLegacy(probeErr) {
			return nil, false, s.fail(ctx, probeErr)
		}
	}
	return c.fallBack(ctx, s, discovery, probeErr)
}

func (c *Client) fallBack(ctx context.Context, s *session, discovery *flight, probeErr error) (_ *session, sure bool, _ error) {
	err := s.initialize(ctx)
	if probeErr == nil && (err != nil || discovery.landed()) && discovery.within(ctx, probePatience) && s.discovered(discovery) == nil {
		if err != nil {
			return s, true, nil // a slow starter
		}
		s.close() // it has now heard both openings
		return c.probe(ctx, true, true)
	}
	if s.dead() {
		s.close()
		s, err = c.openLegacy(ctx) // the probe may be what ended it
		return s, true, err
	}
	passing := s.web != nil && isPassing(probeErr)
	switch {
	case err != nil && passing:
		return nil, false, s.fail(ctx, probeErr)
	case err != nil:
		return nil, false, s.fail(ctx, err)
	case passing && !s.info.offersTasks():
		if modern, _, err := c.probe(ctx, true, true); err == nil {
			s.close()
			return modern, false, nil
		}
	}
	return s, !passing, nil
}

func isPassing(err error) bool {
	w := asError(err).cause
	return w != nil && isOutage(w) && !w.Refused()
}

// mayBeLegacy is false if the probe's error says nothing of the era, or shows
// a modern server that has no legacy version either.
func mayBeLegacy(probeErr error) bool {
	e := asError(probeErr)
	if e.Code == mcp.CodeUnsupportedProtocolVersion {
		var data struct{ Supported []string }
		_ = json.Unmarshal(e.Data, &data) // no list, no fallback
		return slices.ContainsFunc(data.Supported, func(v string) bool { return v <= legacyVersion })
	}
	return e.Kind != Unauthorised && !isModernCode(e.Code) && (e.cause == nil || !e.cause.Unsent || e.cause.Status == 0)
}

// refusesRequest is true of the codes with which a server turns away a request
// of the other era without looking further.
func refusesRequest(code int64) bool {
	return code == jsonrpc.CodeInvalidRequest || code == jsonrpc.CodeMethodNotFound || code == mcp.CodeUnsupportedProtocolVersion
}

func (s *session) discovered(discovery *flight) error {
	if discovery.err != nil {
		return discovery.err
	}
	var reply struct {
		SupportedVersions        []string
		Capabilities, ServerInfo json.RawMessage
		Meta                     map[string]json.RawMessage `json:"_meta"`
	}
	if json.Unmarshal(discovery.result, &reply) != nil || !slices.Contains(reply.SupportedVersions, modernVersion) {
		return errorf(Unreachable, "the server does not speak MCP %s; it offers [%s]", modernVersion, strings.Join(reply.SupportedVersions, ", "))
	}
	if server := reply.Meta[metaPrefix+"serverInfo"]; server != nil {
		reply.ServerInfo = server
	}
	s.agree(Info{Era: Modern, ProtocolVersion: modernVersion, ServerInfo: reply.ServerInfo, Capabilities: reply.Capabilities})
	return nil
}

func (c *Client) openLegacy(ctx context.Context) (*session, error) {
	s, err := c.dial(ctx, "")
	if err != nil {
		return nil, err
	}
	if err := s.initialize(ctx); err != nil {
		return nil, s.fail(ctx, err)
	}
	return s, nil
}

func (s *session) initialize(ctx context.Context) error {
	result, err := s.conn.Call(ctx, s.client.newRequest(Legacy, "initialize", params{
		ProtocolVersion: legacyVersion, Capabilities: json.RawMessage(legacyCapabilities), ClientInfo: s.client.identity(),
	}))
	if err != nil {
		return err
	}
	var info Info
	if json.Unmarshal(result, &info) != nil || info.ProtocolVersion == "" {
		return errorf(Unreachable, "the reply to initialize names no protocol version")
	}
	info.Era = Legacy
	s.agree(info)
	if s.web != nil {
		s.id = s.web.Session()
		s.web.Join(s.id, info.ProtocolVersion)
	}
	// Some servers refuse every method but their few, and work all the same.
	if err := s.tell(ctx, wire.Frame{Method: "notifications/initialized"}); err != nil && isPassing(err) {
		return err
	}
	s.setLogLevel(ctx)
	return nil
}

func (s *session) agree(info Info) {
	s.era, s.info, s.negotiated = info.Era, info, true
}

func (s *session) setLogLevel(ctx context.Context) {
	level := s.client.options.LogLevel
	if level != "" && s.info.capabilities().Logging != nil {
		_, _ = s.ask(ctx, "logging/setLevel", params{Level: level}) // logs are not worth failing for
	}
}

// fail closes a session that could not be opened, and explains why.
func (s *session) fail(ctx context.Context, err error) error {
	defer s.close()
	e := asError(err)
	switch w := e.cause; {
	case w == nil || e.Kind == Unauthorised:
	case e.Code == jsonrpc.CodeMethodNotFound && s.client.options.Era != "":
		e.Message += "; the server may not speak the " + string(s.client.options.Era) + " era"
	case s.stream != nil:
		e.transient = errors.Is(w, wire.ErrTimeout)
	case w.Status/100 == 4 && w.Refused() && s.web.IsOldSSE(ctx):
		return errorf(Unreachable, "the server has only the deprecated HTTP+SSE transport; mcptask needs Streamable HTTP, often served at /mcp")
	case w.Status == http.StatusNotFound && w.RPC == nil:
		e.Message += "; check the URL's path, which often ends in /mcp"
	}
	return e
}
