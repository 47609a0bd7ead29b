package client_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http/httptest"
	"time"

	"mcptask/client"
	"mcptask/internal/demo"
	"mcptask/poll"
)

// startServer stands in for a real server, of the style "modern", "legacy" or "jobs".
func startServer(style string) *httptest.Server {
	handler, err := demo.New(style)
	if err != nil {
		log.Panic(err)
	}
	return httptest.NewServer(handler)
}

// wait looks at the task until it has ended or asks something, riding out outages.
func wait(ctx context.Context, task *client.Task) (state client.State) {
	err := poll.Until(ctx, poll.Options{RetryFor: time.Minute}, func(ctx context.Context) (next poll.Next, err error) {
		state, err = task.Await(ctx)
		next = task.Next()
		next.Done = next.Done || len(state.InputRequests) > 0
		return next, err
	})
	if err != nil {
		log.Panic(err)
	}
	return state
}

// submit sends a call, once.
func submit(ctx context.Context, c *client.Client, call client.Call) *client.Task {
	task, err := c.Prepare(ctx, call)
	if err != nil {
		log.Panic(err)
	}
	if _, err := task.Send(ctx); err != nil {
		log.Panic(err)
	}
	return task
}

var nap = client.Call{Tool: "sleep", Arguments: map[string]json.RawMessage{"seconds": []byte("0.01")}}

// The same code runs work in every style.
func Example() {
	ctx := context.Background()
	for _, style := range []string{"modern", "legacy", "jobs"} {
		server := startServer(style)
		c := client.New(client.Server{URL: server.URL}, client.Options{})

		task := submit(ctx, c, nap)
		state := wait(ctx, task)
		fmt.Println(style, task.Handle().Kind, state.Status, state.OK())

		task.Close()
		c.Close()
		server.Close()
	}
	// Output:
	// modern task completed true
	// legacy task completed true
	// jobs job completed true
}

// A handle is all that another process needs.
func ExampleClient_Attach() {
	ctx, server := context.Background(), startServer("legacy")
	defer server.Close()

	first := client.New(client.Server{URL: server.URL}, client.Options{})
	task := submit(ctx, first, nap)
	task.Close()
	handle := task.Handle()
	first.Close()

	later := client.New(client.Server{URL: server.URL}, client.Options{})
	defer later.Close()
	task, err := later.Attach(handle)
	if err != nil {
		log.Panic(err)
	}
	defer task.Close()
	fmt.Printf("%s\n", wait(ctx, task).Data())
	// Output: {"slept":0.01}
}

func ExampleTask_Answer() {
	ctx, server := context.Background(), startServer("modern")
	defer server.Close()
	c := client.New(client.Server{URL: server.URL}, client.Options{})
	defer c.Close()

	task := submit(ctx, c, client.Call{Tool: "deploy"})
	defer task.Close()
	responses := map[string]client.Response{}
	for key, request := range wait(ctx, task).InputRequests {
		fmt.Println(request.Method)
		responses[key] = client.Response{Action: client.Accept, Content: []byte(`{"approved":true}`)}
	}
	if err := task.Answer(ctx, responses); err != nil {
		log.Panic(err)
	}
	fmt.Printf("%s\n", wait(ctx, task).Data())
	// Output:
	// elicitation/create
	// {"deployed":true,"env":"staging"}
}

func ExampleTask_Cancel() {
	ctx, server := context.Background(), startServer("jobs")
	defer server.Close()
	c := client.New(client.Server{URL: server.URL}, client.Options{})
	defer c.Close()

	task := submit(ctx, c, client.Call{Tool: "sleep", Arguments: map[string]json.RawMessage{"seconds": []byte("3600")}})
	defer task.Close()
	state, err := task.Cancel(ctx)
	fmt.Println(state.Status, err)
	// Output: cancelled <nil>
}
