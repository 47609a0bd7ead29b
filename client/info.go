package client

import (
	"context"
	"encoding/json"

	"mcptask/internal/jsonx"
)

// Info is what a server says of itself.
type Info struct {
	Era             Era             `json:"era"`
	ProtocolVersion string          `json:"protocolVersion"`
	ServerInfo      json.RawMessage `json:"serverInfo,omitempty"`
	Capabilities    json.RawMessage `json:"capabilities,omitempty"`
}

type capabilities struct {
	Logging    jsonx.View
	Extensions map[string]jsonx.View
	Tasks      struct {
		List, Cancel jsonx.View
		Requests     struct{ Tools struct{ Call jsonx.View } }
	}
}

func (i Info) capabilities() capabilities {
	var c capabilities
	_ = json.Unmarshal(i.Capabilities, &c) // what cannot be read is not offered
	return c
}

func (i Info) offersTasks() bool {
	c := i.capabilities()
	if i.Era == Modern {
		return c.Extensions[tasksExtension] != nil
	}
	return c.Tasks.Requests.Tools.Call != nil
}

// Info asks the server about itself, and returns the kind of long work that it
// offers: [KindTask], [KindJob] or none. It does not rely on the cache.
func (c *Client) Info(ctx context.Context) (info Info, offers Kind, _ error) {
	c.Forget()
	err := c.withSession(ctx, func(s *session) error {
		if info = s.info; info.offersTasks() {
			offers = KindTask
			return nil
		}
		server, err := c.jobServer(ctx, s)
		if err == nil && server.HasJobs() {
			offers = KindJob
		}
		return err
	})
	return info, offers, err
}
