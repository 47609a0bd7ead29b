package client

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcptask/internal/jobs"
	"mcptask/internal/jsonx"
	"mcptask/internal/schema"
	"mcptask/internal/typo"
)

// A TaskMode says whether a call to a tool becomes a task.
type TaskMode string

// The task modes.
const (
	TaskRequired       TaskMode = "required"
	TaskOptional       TaskMode = "optional"
	TaskForbidden      TaskMode = "forbidden"
	TaskServerDirected TaskMode = "server-directed"
)

// A Tool is one of the server's tools.
type Tool struct {
	Name        string
	Description string
	InputSchema json.RawMessage
	TaskMode    TaskMode
	Raw         json.RawMessage // the server's own object

	annotations json.RawMessage
	schema      *schema.Schema
	mirrored    []mirroredArgument
}

const toolsMemory = "tools"

// A catalog is the server's tool list.
type catalog struct {
	era        Era
	tools      []Tool
	byName     map[string]int
	remembered bool // from the cache, so possibly stale
	jobServer  func() (*jobs.Server, error)
}

// Tools asks the server for its tools, whatever the cache holds.
func (c *Client) Tools(ctx context.Context) ([]Tool, error) {
	var tools []Tool
	err := c.withSession(ctx, func(s *session) error {
		list, err := c.listTools(ctx, s)
		if err != nil {
			return err
		}
		for _, tool := range list.tools {
			tools = append(tools, s.inEra(tool))
		}
		return nil
	})
	return tools, err
}

// Tool returns the named tool, from the cache as far as the server's hints
// allow. For an unknown name, the error's kind is [Usage].
func (c *Client) Tool(ctx context.Context, name string) (tool Tool, _ error) {
	err := c.withSession(ctx, func(s *session) (err error) {
		tool, err = c.tool(ctx, s, name)
		return err
	})
	return tool, err
}

func (c *Client) tool(ctx context.Context, s *session, name string) (Tool, error) {
	list, err := c.tools(ctx, s)
	if err != nil {
		return Tool{}, err
	}
	if _, listed := list.byName[name]; !listed && list.remembered {
		if list, err = c.listTools(ctx, s); err != nil {
			return Tool{}, err
		}
	}
	i, listed := list.byName[name]
	if !listed {
		return Tool{}, errorf(Usage, "the server has no tool %q%s", name, list.suggest(name))
	}
	return s.inEra(list.tools[i]), nil
}

// inEra sets the tool's mode by what the session's server can do.
func (s *session) inEra(tool Tool) Tool {
	switch {
	case !s.info.offersTasks():
		tool.TaskMode = TaskForbidden
	case s.era == Modern:
		tool.TaskMode = TaskServerDirected
	case tool.TaskMode != TaskRequired && tool.TaskMode != TaskOptional:
		tool.TaskMode = TaskForbidden
	}
	return tool
}

func (c *Client) tools(ctx context.Context, s *session) (*catalog, error) {
	if list := c.listed(s.era); list != nil {
		return list, nil
	}
	return shared(ctx, c, "tools "+string(s.era), func(ctx context.Context) (*catalog, error) {
		if list := c.listed(s.era); list != nil {
			return list, nil
		}
		if s.era == Modern && s.web != nil {
			if raw, fresh := recall[[]json.RawMessage](c, toolsMemory); fresh {
				return c.useTools(s, raw, true), nil
			}
		}
		return c.listTools(ctx, s)
	})
}

func (c *Client) listed(era Era) *catalog {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.catalog != nil && c.catalog.era == era {
		return c.catalog
	}
	return nil
}

func (c *Client) listTools(ctx context.Context, s *session) (*catalog, error) {
	pages, err := s.pages(ctx, "tools/list")
	if err != nil && (asError(err).Code != jsonrpc.CodeMethodNotFound || s.remembered) {
		return nil, err
	}
	var raw []json.RawMessage
	var ttl time.Duration
	for i, p := range pages {
		raw = append(raw, p.Tools...)
		if hint := milliseconds(p.TTLMs.Number()); i == 0 || hint < ttl {
			ttl = hint
		}
	}
	remember(c, toolsMemory, raw, ttl) // even if stale at once, it serves CachedToolNames
	return c.useTools(s, raw, false), nil
}

func (c *Client) useTools(s *session, raw []json.RawMessage, remembered bool) *catalog {
	list := &catalog{era: s.era, byName: map[string]int{}, remembered: remembered}
	for _, object := range raw {
		tool := readTool(object)
		if _, repeated := list.byName[tool.Name]; repeated || tool.Name == "" {
			continue
		}
		if s.era == Modern && s.web != nil {
			var err error
			if tool.mirrored, err = mirroredArguments(tool.InputSchema); err != nil {
				c.options.Notify(Notice{Level: "warning", Text: fmt.Sprintf("the tool %q is left out: %v", tool.Name, err)})
				continue
			}
		}
		list.byName[tool.Name] = len(list.tools)
		list.tools = append(list.tools, tool)
	}
	list.jobServer = sync.OnceValues(func() (*jobs.Server, error) { return newJobServer(list.tools, c.options.Profile) })
	c.mu.Lock()
	defer c.mu.Unlock()
	c.catalog = list
	return list
}

func readTool(object json.RawMessage) Tool {
	var t struct {
		Name, Description        string
		InputSchema, Annotations jsonx.View
		Execution                struct{ TaskSupport TaskMode }
	}
	_ = json.Unmarshal(object, &t) // a field of the wrong type does not hide the tool
	return Tool{
		Name: t.Name, Description: t.Description, InputSchema: json.RawMessage(t.InputSchema), TaskMode: t.Execution.TaskSupport,
		Raw: object, annotations: json.RawMessage(t.Annotations), schema: schema.Parse(json.RawMessage(t.InputSchema)),
	}
}

// CachedToolNames returns the names of the tools that cache last saw, however long ago.
func CachedToolNames(cache Cache) []string {
	var m memory[[]struct{ Name string }]
	_ = json.Unmarshal(cache.Load(toolsMemory), &m) // a cache may hold nothing
	var names []string
	for _, tool := range m.Value {
		names = append(names, tool.Name)
	}
	return names
}

func (list *catalog) suggest(name string) string {
	var names []string
	for _, tool := range list.tools {
		names = append(names, tool.Name)
	}
	best := typo.Nearest(name, names)
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}
