package session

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

	"mcptask/internal/fault"
	"mcptask/internal/jsonx"
	"mcptask/internal/wire"
)

// probeTimeout is how long a stdio server may ignore server/discover.
const probeTimeout = 3 * time.Second

// negotiate opens a session in the wanted era, or else in the best one.
func (p *Pool) negotiate(ctx context.Context, wanted Era) (*Session, error) {
	if wanted == Legacy {
		return p.openLegacy(ctx)
	}
	known, _ := loadCached[Info](p, eraCacheName(wanted))
	if known.Era == Modern && p.IsHTTP() {
		s, err := p.dial(ctx, "")
		if err == nil {
			s.agree(known)
			s.cached = true
		}
		return s, err
	}
	if known.Era == Legacy {
		s, err := p.openLegacy(ctx)
		if err == nil && bytes.Equal(MustMarshal(s.info), MustMarshal(known)) {
			return s, nil
		}
		if err == nil {
			s.close() // it has changed, and may have a better era now
		}
	}

	s, sure, err := p.probe(ctx, wanted == Modern || known.Era == Modern, wanted == Modern)
	if err != nil {
		return nil, err
	}
	if s.Era() == Modern && wanted == "" && known.Era != Modern && !s.info.OffersTasks() {
		s, sure = p.preferTasks(ctx, s)
	}
	if sure {
		storeCached(p, eraCacheName(wanted), s.info, eraCacheTime)
	}
	return s, nil
}

// preferTasks trades a modern session without tasks for a legacy one with them.
func (p *Pool) preferTasks(ctx context.Context, modern *Session) (_ *Session, sure bool) {
	legacy, err := p.openLegacy(ctx)
	switch {
	case err != nil:
		return modern, !isPassing(err)
	case legacy.info.OffersTasks():
		modern.close()
		return legacy, true
	}
	legacy.close()
	return modern, true
}

// probe tries server/discover, and then initialize. It is sure of the era
// unless a passing fault may have hidden a modern server.
func (p *Pool) probe(ctx context.Context, patient, modernOnly bool) (_ *Session, sure bool, _ error) {
	s, err := p.dial(ctx, "")
	if err != nil {
		return nil, false, err
	}
	discovery := s.start(s.conn.Call, p.newRequest(Modern, "server/discover", Params{}), nil)
	defer discovery.Abort()
	if s.web != nil || patient {
		<-discovery.done
	}
	var probeErr error
	if discovery.Wait(ctx, probeTimeout) {
		if probeErr = s.discovered(discovery); probeErr == nil {
			return s, true, nil
		}
		if modernOnly || !mayBeLegacy(probeErr) {
			return nil, false, s.fail(ctx, probeErr)
		}
	}
	return p.fallBack(ctx, s, discovery, probeErr)
}

func (p *Pool) fallBack(ctx context.Context, s *Session, discovery *Pending, probeErr error) (_ *Session, sure bool, _ error) {
	err := s.initialize(ctx)
	if probeErr == nil && (err != nil || discovery.IsDone()) && discovery.Wait(ctx, probeTimeout) && s.discovered(discovery) == nil {
		if err != nil {
			return s, true, nil // a slow starter
		}
		s.close() // it has now heard both openings
		return p.probe(ctx, true, true)
	}
	if s.dead() {
		s.close()
		s, err = p.openLegacy(ctx) // the probe may be what ended it
		return s, true, err
	}
	passing := s.web != nil && isPassing(probeErr)
	switch {
	case err != nil && passing:
		return nil, false, s.fail(ctx, probeErr)
	case err != nil:
		return nil, false, s.fail(ctx, err)
	case passing && !s.info.OffersTasks():
		if modern, _, err := p.probe(ctx, true, true); err == nil {
			s.close()
			return modern, false, nil
		}
	}
	return s, !passing, nil
}

// mayBeLegacy is false if the probe's error says nothing of the era, or shows
// a modern server that has no legacy version either.
func mayBeLegacy(probeErr error) bool {
	e := fault.From(probeErr)
	if e.Code == mcp.CodeUnsupportedProtocolVersion {
		var data struct{ Supported []string }
		_ = json.Unmarshal(e.Data, &data) // no list, no fallback
		return slices.ContainsFunc(data.Supported, func(v string) bool { return v <= legacyVersion })
	}
	return e.Kind != fault.Unauthorised && !fault.IsModernCode(e.Code) && (e.Cause == nil || !e.Cause.Unsent || e.Cause.Status == 0)
}

func (s *Session) discovered(discovery *Pending) error {
	if discovery.Err != nil {
		return discovery.Err
	}
	var reply struct {
		SupportedVersions        []string
		Capabilities, ServerInfo json.RawMessage
		Instructions             jsonx.View
		Meta                     map[string]json.RawMessage `json:"_meta"`
	}
	if json.Unmarshal(discovery.Result, &reply) != nil || !slices.Contains(reply.SupportedVersions, modernVersion) {
		return fault.New(fault.Unreachable, "the server does not speak MCP %s; it offers [%s]", modernVersion, strings.Join(reply.SupportedVersions, ", "))
	}
	if server := reply.Meta[metaPrefix+"serverInfo"]; server != nil {
		reply.ServerInfo = server
	}
	s.agree(Info{Era: Modern, ProtocolVersion: modernVersion, ServerInfo: reply.ServerInfo, Capabilities: reply.Capabilities, Instructions: reply.Instructions})
	return nil
}

func (p *Pool) openLegacy(ctx context.Context) (*Session, error) {
	s, err := p.dial(ctx, "")
	if err != nil {
		return nil, err
	}
	if err := s.initialize(ctx); err != nil {
		return nil, s.fail(ctx, err)
	}
	return s, nil
}

func (s *Session) initialize(ctx context.Context) error {
	result, err := s.conn.Call(ctx, s.pool.newRequest(Legacy, "initialize", Params{
		ProtocolVersion: legacyVersion, Capabilities: json.RawMessage(legacyCapabilities), ClientInfo: s.pool.identity(),
	}))
	if err != nil {
		return err
	}
	var info Info
	if json.Unmarshal(result, &info) != nil || info.ProtocolVersion == "" {
		return fault.New(fault.Unreachable, "the reply to initialize names no protocol version")
	}
	info.Era = Legacy
	s.agree(info)
	if s.web != nil {
		s.id = s.web.Session()
		s.web.Join(s.id, info.ProtocolVersion)
	}
	// Some servers refuse every method but their few, and work all the same.
	if err := s.send(ctx, wire.Frame{Method: "notifications/initialized"}); err != nil && isPassing(err) {
		return err
	}
	s.setLogLevel(ctx)
	return nil
}

func (s *Session) agree(info Info) {
	s.info, s.negotiated = info, true
}

func (s *Session) setLogLevel(ctx context.Context) {
	level := s.pool.options.LogLevel
	if level != "" && s.info.capabilities().Logging != nil {
		_, _ = s.Ask(ctx, "logging/setLevel", Params{Level: level}) // logs are not worth failing for
	}
}

// fail closes a session that could not be opened, and explains why.
func (s *Session) fail(ctx context.Context, err error) error {
	defer s.close()
	e := fault.From(err)
	switch w := e.Cause; {
	case w == nil || e.Kind == fault.Unauthorised:
	case e.Code == jsonrpc.CodeMethodNotFound && s.pool.options.Era != "":
		e.Message += "; the server may not speak the " + string(s.pool.options.Era) + " era"
	case s.stream != nil:
		e.Transient = errors.Is(w, wire.ErrTimeout)
	case w.Status/100 == 4 && w.Refused() && s.web.IsOldSSE(ctx):
		return fault.New(fault.Unreachable, "the server has only the deprecated HTTP+SSE transport; mcptask needs Streamable HTTP, often served at /mcp")
	case w.Status == http.StatusNotFound && w.RPC == nil:
		e.Message += "; check the URL's path, which often ends in /mcp"
	}
	return e
}
