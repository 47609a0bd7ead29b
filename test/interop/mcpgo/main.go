// Command mcpgo is a task server for the interop tests. The wire behaviour is
// that of mark3labs/mcp-go; only the tool bodies are ours. It is a module of
// its own so that mcptask does not depend on that library.
//
// It serves HTTP on $PORT, or standard input and output if given "stdio".
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func main() {
	if err := serve(newServer()); err != nil {
		log.Fatal(err)
	}
}

func serve(s *server.MCPServer) error {
	if slices.Contains(os.Args[1:], "stdio") {
		return server.ServeStdio(s)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+os.Getenv("PORT"))
	if err != nil {
		return err
	}
	log.Printf("listening on %s", listener.Addr())
	return http.Serve(listener, server.NewStreamableHTTPServer(s))
}

func newServer() *server.MCPServer {
	s := server.NewMCPServer("mcp-go-tasks", "1.0.0",
		server.WithTaskCapabilities(true, true, true),
		server.WithElicitation(),
		server.WithPaginationLimit(2), // so that every list has several pages
	)
	for _, tool := range []struct {
		name    string
		support mcp.TaskSupport
		finish  func(context.Context) (*mcp.CallToolResult, error)
	}{
		{"plain", mcp.TaskSupportForbidden, succeed},
		{"slow", mcp.TaskSupportOptional, succeed},
		{"ask", mcp.TaskSupportRequired, ask},
		{"tool_error", mcp.TaskSupportRequired, refuse},
		{"fail", mcp.TaskSupportRequired, fail},
	} {
		s.AddTool(mcp.NewTool(tool.name, mcp.WithTaskSupport(tool.support), mcp.WithNumber("ms")),
			func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				select {
				case <-time.After(time.Duration(call.GetInt("ms", 0)) * time.Millisecond):
					return tool.finish(ctx)
				case <-ctx.Done():
					return nil, ctx.Err()
				}
			})
	}
	return s
}

func succeed(context.Context) (*mcp.CallToolResult, error) {
	return mcp.NewToolResultText("all done"), nil
}

func refuse(context.Context) (*mcp.CallToolResult, error) {
	return mcp.NewToolResultError("tool says no"), nil
}

func fail(context.Context) (*mcp.CallToolResult, error) {
	return nil, errors.New("job blew up")
}

func ask(ctx context.Context) (*mcp.CallToolResult, error) {
	reply, err := server.ServerFromContext(ctx).RequestElicitation(ctx, mcp.ElicitationRequest{
		Params: mcp.ElicitationParams{
			Message: "Your name?",
			RequestedSchema: map[string]any{
				"type":       "object",
				"properties": map[string]any{"name": map[string]any{"type": "string"}},
				"required":   []string{"name"},
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mcp.NewToolResultText(fmt.Sprint(reply.Action, " ", reply.Content)), nil
}
