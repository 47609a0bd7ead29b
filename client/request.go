package client

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptask/internal/jsonx"
	"mcptask/internal/wire"
)

const (
	modernVersion  = "2026-07-28"
	legacyVersion  = "2025-11-25"
	metaPrefix     = "io.modelcontextprotocol/"
	tasksExtension = metaPrefix + "tasks"

	legacyCapabilities = `{"elicitation":{"form":{},"url":{}}}`
	modernCapabilities = `{"elicitation":{"form":{},"url":{}},"extensions":{"` + tasksExtension + `":{}}}`

	// slowTimeout bounds the reads that may block on purpose.
	slowTimeout = 10 * time.Minute
	maxPages    = 1000
)

// params is the union of what our requests carry.
type params struct {
	Name           string              `json:"name,omitempty"`
	Arguments      json.RawMessage     `json:"arguments,omitempty"`
	Task           *taskParams         `json:"task,omitempty"`
	TaskID         string              `json:"taskId,omitempty"`
	InputResponses map[string]Response `json:"inputResponses,omitempty"`
	RequestState   json.RawMessage     `json:"requestState,omitempty"`
	Cursor         *string             `json:"cursor,omitempty"`
	Level          string              `json:"level,omitempty"`
	Notifications  *taskFilter         `json:"notifications,omitempty"`

	ProtocolVersion string              `json:"protocolVersion,omitempty"`
	Capabilities    json.RawMessage     `json:"capabilities,omitempty"`
	ClientInfo      *mcp.Implementation `json:"clientInfo,omitempty"`

	Meta map[string]json.RawMessage `json:"_meta,omitempty"`
}

type taskParams struct {
	TTL int64 `json:"ttl,omitempty"`
}

type taskFilter struct {
	TaskIDs []string `json:"taskIds"`
}

// mustMarshal is for values whose raw parts are known to be valid.
func mustMarshal(v any) json.RawMessage {
	data, err := jsonx.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

func (c *Client) identity() *mcp.Implementation {
	return &mcp.Implementation{Name: "mcptask", Version: cmp.Or(c.options.Version, "0")}
}

func (c *Client) meta(era Era) map[string]json.RawMessage {
	meta := map[string]json.RawMessage{}
	for name, value := range c.options.Meta {
		meta[name] = mustMarshal(value)
	}
	if era == Modern {
		meta[metaPrefix+"protocolVersion"] = json.RawMessage(`"` + modernVersion + `"`)
		meta[metaPrefix+"clientCapabilities"] = json.RawMessage(modernCapabilities)
		meta[metaPrefix+"clientInfo"] = mustMarshal(c.identity())
		if level := c.options.LogLevel; level != "" {
			meta[metaPrefix+"logLevel"] = mustMarshal(level)
		}
	}
	return meta
}

// newRequest returns a request that should answer promptly.
func (c *Client) newRequest(era Era, method string, p params) *wire.Request {
	r := &wire.Request{ID: wire.NewID(), Method: method, Timeout: c.options.RequestTimeout, Owner: p.TaskID}
	p.Meta = c.meta(era)
	if method == "tools/call" {
		p.Meta["progressToken"] = strconv.AppendInt(nil, r.ID, 10)
	}
	r.Params, r.Header = mustMarshal(p), routingHeaders(era, method, cmp.Or(p.Name, p.TaskID))
	return r
}

// rawRequest is newRequest for params that the caller wrote.
func (s *session) rawRequest(method string, raw json.RawMessage) (*wire.Request, error) {
	fields := map[string]json.RawMessage{}
	var known struct {
		Name, URI, TaskID jsonx.View
		Meta              map[string]json.RawMessage `json:"_meta"`
	}
	if raw != nil && (!jsonx.IsObject(raw) || json.Unmarshal(raw, &fields) != nil || json.Unmarshal(raw, &known) != nil) {
		return nil, errorf(Usage, "the params, and their _meta, must be JSON objects")
	}
	meta := s.client.meta(s.era)
	if maps.Copy(meta, known.Meta); len(meta) > 0 {
		fields["_meta"] = mustMarshal(meta)
	}
	name := cmp.Or(known.Name.Text(), known.URI.Text(), known.TaskID.Text())
	r := &wire.Request{ID: wire.NewID(), Method: method, Params: mustMarshal(fields), Header: routingHeaders(s.era, method, name)}
	if method != "tools/call" && method != "tasks/result" {
		r.Timeout = s.client.options.RequestTimeout
	}
	return r, nil
}

func routingHeaders(era Era, method, name string) http.Header {
	h := http.Header{}
	if era == Modern {
		h.Set("Mcp-Protocol-Version", modernVersion)
		h.Set("Mcp-Method", method)
		if name != "" {
			h.Set("Mcp-Name", headerValue(name))
		}
	}
	return h
}

// ask sends a request that should answer promptly.
func (s *session) ask(ctx context.Context, method string, p params) (jsonx.View, error) {
	return s.conn.Call(ctx, s.client.newRequest(s.era, method, p))
}

// tell sends a notification or a reply.
func (s *session) tell(ctx context.Context, f wire.Frame) error {
	ctx, cancel := context.WithTimeout(ctx, s.client.options.RequestTimeout)
	defer cancel()
	return s.conn.Send(ctx, f)
}

// A page is one reply of tools/list or tasks/list.
type page struct {
	Tools, Tasks []json.RawMessage
	NextCursor   *string
	TTLMs        jsonx.View
}

// pages reads a list to its end, or until a cursor repeats.
func (s *session) pages(ctx context.Context, method string) ([]page, error) {
	var pages []page
	var cursor *string
	seen := map[string]bool{"": true}
	for len(pages) < maxPages {
		result, err := s.ask(ctx, method, params{Cursor: cursor})
		if err != nil {
			return nil, readFault(err)
		}
		var p page
		if err := json.Unmarshal(result, &p); err != nil {
			return nil, errorf(Unreachable, "the reply to %s is not a list: %v", method, err)
		}
		pages, cursor = append(pages, p), p.NextCursor
		if cursor == nil || seen[*cursor] {
			return pages, nil
		}
		seen[*cursor] = true
	}
	return nil, errorf(Unreachable, "%s has more than the limit of %d pages", method, maxPages)
}
