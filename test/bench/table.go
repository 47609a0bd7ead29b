//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// runTable runs a CSV file of n keyed rows in order, with all three reports.
func (m machine) runTable(n int) (time.Duration, float64) {
	var table strings.Builder
	table.WriteString("Text,Customer,Amount\r\n")
	for i := range n {
		fmt.Fprintf(&table, "\"Thank you for order %d, which is on its way\",Customer %d,%d.50\r\n", i, i, i)
	}
	args := []string{"batch", "-", "--tool", "echo", "--key", "table", "--ordered"}
	for _, name := range []string{"report.xml", "report.md", "report.csv"} {
		args = append(args, "--report", filepath.Join(m.dir, name))
	}
	took, peak := m.weigh(m.ours(args...), table.String())
	if ok := strings.Count(string(must(os.ReadFile(filepath.Join(m.dir, "report.csv")))), ",true,completed,"); ok != n {
		panic(fmt.Sprintf("the report has %d rows that are ok, of %d", ok, n))
	}
	return took, peak
}

func (b *bench) table() {
	took, _ := b.newMachine().runTable(10_000)
	tookMore, peak := b.newMachine().runTable(100_000)
	b.atMost("100,000 CSV rows: MiB", peak, 250, "")
	b.atMost("100,000 CSV rows: time over that of 10,000", ratio(tookMore, took), 12, fmt.Sprintf("%.1f s against %.1f s", tookMore.Seconds(), took.Seconds()))
}
