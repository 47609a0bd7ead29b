package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"mcptask/internal/demo"
)

func (c *command) demo() *cli.Command {
	style, address := "modern", ""
	const examples = `

Examples:
  mcptask demo serve --style legacy --listen 127.0.0.1:8080
  mcptask call -s http://127.0.0.1:8080/mcp build target=app`
	return &cli.Command{
		Name:        "demo",
		Usage:       "the built-in server",
		UsageText:   "mcptask demo COMMAND",
		Description: `A server for trying mcptask. -s demo, demo:legacy and demo:jobs start it by themselves.` + examples,
		Subcommands: []*cli.Command{{
			Name:        "serve",
			Usage:       "run the demo server",
			UsageText:   "mcptask demo serve",
			Description: `Run the demo server on standard input and output, or on HTTP. It then prints its URL.` + examples,
			Flags: []cli.Flag{
				choiceFlag(&style, "style", "offer long work in this `STYLE`", "modern", "legacy", "jobs"),
				textFlag(&address, "listen", "serve HTTP on `ADDR`, such as 127.0.0.1:8080; with no host, on loopback"),
			},
			Action: func(cc *cli.Context) error {
				return noArguments(func(ctx context.Context) error { return c.serveDemo(ctx, style, address) })(cc.Context, cc.Args().Slice())
			},
		}},
	}
}

func (c *command) serveDemo(ctx context.Context, style, address string) error {
	server, err := demo.New(style)
	if err != nil {
		return err
	}
	if address == "" {
		return server.ServeStdio(ctx, c.stdin, c.stdout)
	}
	if port := strings.TrimPrefix(address, ":"); !strings.Contains(port, ":") {
		address = "127.0.0.1:" + port
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Fprintf(c.stdout, "http://%s/mcp\n", listener.Addr())
	web := &http.Server{Handler: server, ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { web.Close() })()
	if err := web.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}
