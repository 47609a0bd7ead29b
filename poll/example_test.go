package poll_test

import (
	"context"
	"fmt"
	"time"

	"mcptask/poll"
)

func ExampleUntil() {
	statuses := []string{"queued", "running", "done"}
	err := poll.Until(context.Background(), poll.Options{RetryFor: time.Minute}, func(context.Context) (poll.Next, error) {
		status := statuses[0]
		statuses = statuses[1:]
		fmt.Println(status)
		return poll.Next{Done: status == "done", After: 50 * time.Millisecond}, nil
	})
	fmt.Println(err)
	// Output:
	// queued
	// running
	// done
	// <nil>
}
