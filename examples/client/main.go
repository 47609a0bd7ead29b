// Client runs one tool to its result, whether the server makes a modern task,
// a legacy task or a job of it. Kill it and run it again with the same key, and
// it takes up the same work.
//
//	client URL TOOL JSON [KEY]
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"

	"mcptask/engine"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 && len(os.Args) != 5 {
		log.Fatal("usage: client URL TOOL JSON [KEY]")
	}
	call := engine.Call{Tool: os.Args[2], Arguments: []byte(os.Args[3])}
	if len(os.Args) == 5 {
		call.Key = os.Args[4]
	}
	if err := run(os.Args[1], call); err != nil {
		log.Fatal(err)
	}
}

func run(server string, call engine.Call) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	e, err := engine.Open(engine.Options{Server: server})
	if err != nil {
		return err
	}
	defer e.Close()
	record, err := e.Run(ctx, call)
	if err != nil {
		return err
	}
	_, err = fmt.Printf("%s\n", record.Data())
	return err
}
