//go:build interop

package interop

import (
	"path/filepath"
	"strings"
)

// A taskServer describes a real server and the call that shows each thing it
// can do. What it cannot do is left zero.
type taskServer struct {
	name      string
	http      []string // the command that serves HTTP on $PORT
	stdio     []string // the command that serves standard input and output
	era       string
	title     string            // serverInfo.name
	taskModes map[string]string // of some of its tools
	lists     bool              // it declares tasks/list

	plain     call // answered without a task
	task      call // works for a moment, then succeeds
	toolError call // ends with isError
	failure   call // the task's status becomes failed
	endless   call // lasts until it is cancelled
	question  question
	// lateQuestion is a question that a client which left after the call can still get.
	lateQuestion question
}

// A call is a tool with its arguments, and text that its ending must contain.
type call struct {
	line string
	want containing
}

// A question is a call that asks, and the flags that answer it.
type question struct {
	call
	asks     containing
	answer   string
	declined containing // in the result after a refusal
}

// on returns mcptask's arguments for the call, with further flags.
func (c call) on(server, flags string) []string {
	return append([]string{"-s", server}, strings.Fields("call "+c.line+" "+flags)...)
}

func taskServers() []taskServer {
	const (
		modern     = "testdata/modern-tasks-server.mjs"
		everything = "node_modules/@modelcontextprotocol/server-everything/dist/index.js"
		examples   = "node_modules/@modelcontextprotocol/sdk/dist/esm/examples/server/"
	)
	mcpgo := filepath.Join(binDir, "mcpgo")
	var (
		askName = question{call{"ask", "Ada"}, "Your name?", "--answer name=Ada", "decline"}
		askSoon = question{call{"ask ms=1000", "Ada"}, "Your name?", "--answer name=Ada", "decline"}
		clarify = question{
			call{"simulate-research-query topic=python ambiguous=true", "python (snake)"},
			"multiple interpretations", "--answer interpretation=snake", "User declined",
		}
		confirm = question{
			call{"confirm_delete filename=old.txt", "Deleted 'old.txt'"},
			"Are you sure", "--answer confirm=true", "Deletion cancelled",
		}
		contact = question{
			call{"collect-user-info-task infoType=contact", "ada@example.com"},
			"contact information", "--answer name=Ada --answer email=ada@example.com", "User declined",
		}
	)
	return []taskServer{{
		name: "typescript-sdk-2", http: node(modern), stdio: node(modern, "stdio"),
		era: "modern", title: "modern-tasks",
		taskModes: map[string]string{"echo": "server-directed", "slow": "server-directed"},
		plain:     call{"echo text=hello", "hello"},
		task:      call{"slow ms=1000", `{"ms":1000}`},
		toolError: call{"tool_error", "tool says no"},
		failure:   call{"fail", "job blew up"},
		endless:   call{line: "slow ms=600000"},
		question:  askName, lateQuestion: askName,
	}, {
		name: "everything", http: node(everything, "streamableHttp"), stdio: node(everything, "stdio"),
		era: "legacy", title: "mcp-servers/everything", lists: true,
		taskModes: map[string]string{"echo": "forbidden", "simulate-research-query": "required"},
		plain:     call{"get-sum a=2 b=3", "is 5"},
		task:      call{"simulate-research-query topic=tea", "Research Report: tea"},
		toolError: call{"get-sum a:=null --no-validate", "Invalid arguments"},
		endless:   clarify.call,
		question:  clarify, lateQuestion: clarify,
	}, {
		name: "sdk-interactive", http: node(examples + "simpleTaskInteractive.js"),
		era: "legacy", title: "simple-task-interactive",
		taskModes: map[string]string{"confirm_delete": "required", "write_haiku": "required"},
		failure:   call{"write_haiku topic=tea", "Error"}, // it asks for sampling, which mcptask refuses
		question:  confirm, lateQuestion: confirm,
	}, {
		name: "sdk-streamable", http: node(examples + "simpleStreamableHttp.js"),
		era: "legacy", title: "simple-streamable-http-server",
		taskModes: map[string]string{"greet": "forbidden", "delay": "required"},
		plain:     call{"greet name=Ada", "Hello, Ada!"},
		task:      call{"delay duration=1000", "Completed 1000ms delay"},
		toolError: call{"greet name:=null --no-validate", "Invalid arguments"},
		question:  contact, lateQuestion: contact,
	}, {
		name: "mcp-go", http: []string{mcpgo}, stdio: []string{mcpgo, "stdio"},
		era: "legacy", title: "mcp-go-tasks", lists: true,
		taskModes: map[string]string{"plain": "forbidden", "slow": "optional", "tool_error": "required"},
		plain:     call{"plain", "all done"},
		task:      call{"slow ms=1000", "all done"},
		toolError: call{"tool_error", "tool says no"},
		failure:   call{"fail", "job blew up"},
		endless:   call{line: "slow ms=600000"},
		question:  askName, lateQuestion: askSoon,
	}}
}
