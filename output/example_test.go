package output_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"mcptask/output"
)

func ExamplePrinter() {
	printer := output.NewPrinter(os.Stdout, output.Options{})
	record := output.Object{
		{Name: "status", Value: json.RawMessage(`"completed"`)},
		{Name: "data", Value: json.RawMessage(`{"rows":9007199254740993}`)},
	}
	if err := printer.Print(context.Background(), record); err != nil {
		log.Fatal(err)
	}
	// Output: {"status":"completed","data":{"rows":9007199254740993}}
}

func ExamplePrinter_filter() {
	filter, err := output.Compile(".files[]")
	if err != nil {
		log.Fatal(err)
	}
	printer := output.NewPrinter(os.Stdout, output.Options{Filter: filter})
	if err := printer.Print(context.Background(), map[string][]string{"files": {"a.png", "b.png"}}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// a.png
	// b.png
}

func ExampleFilter_Run() {
	filter, err := output.Compile(`.[] | select(.ok) | .id`)
	if err != nil {
		log.Fatal(err)
	}
	ids, err := filter.Run(context.Background(), []byte(`[{"id":"a","ok":true},{"id":"b"}]`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", ids)
	// Output: ["a"]
}

func ExampleTable() {
	rows := [][]string{{"task-1", "working"}, {"t2", "failed:\nno disk"}}
	if err := output.Table(os.Stdout, []string{"ID", "STATUS"}, rows); err != nil {
		log.Fatal(err)
	}
	// Output:
	// ID      STATUS
	// task-1  working
	// t2      failed: no disk
}

func ExampleSafe() {
	fmt.Println(output.Safe("\x1b[31mbuild failed\x1b[0m\r\nsee the log"))
	// Output: build failed see the log
}

func ExampleProgress() {
	progress := output.NewProgress(os.Stdout, false) // true on a terminal
	defer progress.Status("")
	progress.Status("1 of 2 done")
	progress.Line("task-1 completed")
	// Output: task-1 completed
}
