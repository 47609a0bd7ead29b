// Client runs one tool to its result, whether the server makes a modern task,
// a legacy task or a job of it.
//
//	client URL TOOL JSON
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/signal"
	"time"

	"mcptask/client"
	"mcptask/poll"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: client URL TOOL JSON")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(url, tool, arguments string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	call := client.Call{Tool: tool}
	if err := json.Unmarshal([]byte(arguments), &call.Arguments); err != nil {
		return fmt.Errorf("arguments: %w", err)
	}
	c := client.New(client.Server{URL: url}, client.Options{})
	defer c.Close()
	task, err := c.Prepare(ctx, call)
	if err != nil {
		return err
	}
	defer task.Close()

	// Send stays out of the loop: a call that got no answer may still have run.
	state, err := task.Send(ctx)
	if err != nil {
		return err
	}
	if !state.Status.Ended() {
		// Store task.Handle() here, and another process can go on with Client.Attach.
		log.Println("waiting for", task.Handle().ID)
		if state, err = wait(ctx, task); err != nil {
			return err
		}
	}
	switch {
	case state.Error != nil:
		return state.Error
	case !state.OK():
		return fmt.Errorf("the status is %s", state.Status)
	}
	_, err = fmt.Printf("%s\n", state.Data())
	return err
}

// wait looks at the task until it ends or asks something, riding out outages.
func wait(ctx context.Context, task *client.Task) (state client.State, _ error) {
	err := poll.Until(ctx, poll.Options{RetryFor: 5 * time.Minute}, func(ctx context.Context) (next poll.Next, err error) {
		state, err = task.Await(ctx)
		next = task.Next()
		next.Done = next.Done || len(state.InputRequests) > 0
		return next, err
	})
	return state, err
}
