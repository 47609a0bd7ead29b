// Package sim runs the real submit, journal and wait code on a fake clock,
// against a simulated server, network and disk, through seeded fault schedules.
//
// A schedule is a storm of commands that crash, overlap and meet faults, and
// then a calm in which every handle is followed and the command is run again.
// What must hold throughout is in invariants_test.go. A failure names its seed:
//
//	go test ./test/sim -run TestSchedules -seed 42 -v   # replay one, with its history
//	go test ./test/sim -run TestSchedules -schedules 100000
package sim
