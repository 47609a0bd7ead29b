package client

import (
	"encoding/json"
	"time"
)

// eraMemory is how long the era is trusted. A stale one that is refused heals at
// once; this bounds how long a server's newly gained tasks can go unnoticed.
const eraMemory = time.Hour

type memory[T any] struct {
	Expires time.Time `json:"expires"`
	Value   T         `json:"value"`
}

func recall[T any](c *Client, name string) (value T, fresh bool) {
	var m memory[T]
	if c.options.Cache == nil || json.Unmarshal(c.options.Cache.Load(name), &m) != nil {
		return value, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return m.Value, !c.distrust && time.Now().Before(m.Expires)
}

func remember[T any](c *Client, name string, value T, ttl time.Duration) {
	if c.options.Cache != nil {
		c.options.Cache.Store(name, mustMarshal(memory[T]{Expires: time.Now().Add(ttl), Value: value}))
	}
}

func (c *Client) recallInfo(wanted Era) Info {
	if info, fresh := recall[Info](c, "era"+string(wanted)); fresh {
		return info
	}
	return Info{}
}

func (c *Client) rememberInfo(wanted Era, info Info) {
	remember(c, "era"+string(wanted), info, eraMemory)
}

// Forget drops the era and the tools that came from the cache, and reports
// whether there were any. Call it when they may be why something was refused.
func (c *Client) Forget() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.distrust = true
	forgot := false
	if c.catalog != nil && c.catalog.remembered {
		c.options.Cache.Store(toolsMemory, nil)
		c.catalog, forgot = nil, true
	}
	for key, s := range c.sessions {
		if s.remembered {
			c.options.Cache.Store("era"+string(key.era), nil)
			delete(c.sessions, key)
			forgot = true
		}
	}
	return forgot
}
