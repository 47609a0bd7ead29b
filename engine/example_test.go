package engine_test

import (
	"context"
	"fmt"
	"log"

	"mcptask/engine"
)

func Example() {
	e, err := engine.Open(engine.Options{Server: "https://mcp.example.com/mcp"})
	if err != nil {
		log.Print(err)
		return
	}
	defer e.Close()

	// However often this program runs or crashes, the scene is rendered at most once.
	record, err := e.Run(context.Background(), engine.Call{Tool: "render", Arguments: []byte(`{"scene": 7}`), Key: "scene-7"})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Printf("%s\n", record.Data())
}
