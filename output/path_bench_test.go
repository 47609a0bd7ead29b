package output

import (
	"io"
	"strings"
	"testing"
)

func BenchmarkFieldOfEachRow(b *testing.B) {
	rows := `{"rows":[` + strings.Repeat(`{"id":12345,"name":"a row of a table","score":0.5},`, 100_000) + `{}]}`
	filter, err := Compile(".data.rows[].id")
	if err != nil {
		b.Fatal(err)
	}
	printer := NewPrinter(io.Discard, Options{Filter: filter})
	b.SetBytes(int64(len(rows)))
	b.ReportAllocs()
	for b.Loop() {
		if err := printer.Print(b.Context(), Object{{Name: "data", Value: []byte(rows)}}); err != nil {
			b.Fatal(err)
		}
	}
}
