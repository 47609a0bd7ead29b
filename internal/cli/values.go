package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
)

// This file holds the kinds of flag.

func textFlag(to *string, name, usage string) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage, Destination: to}
}

func fileFlag(to *string, name, usage string, env ...string) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage, Destination: to, EnvVars: env, TakesFile: true}
}

func switchFlag(to *bool, name, usage string, aliases ...string) cli.Flag {
	return &cli.BoolFlag{Name: name, Aliases: aliases, Usage: usage, Destination: to, DisableDefaultText: true}
}

func valueFlag(value cli.Generic, name, usage string, aliases ...string) cli.Flag {
	return &cli.GenericFlag{Name: name, Aliases: aliases, Usage: usage, Value: value}
}

func durationFlag(to *time.Duration, name, usage string) cli.Flag {
	return valueFlag((*duration)(to), name, usage)
}

func choiceFlag(to *string, name, usage string, choices ...string) cli.Flag {
	return valueFlag(choice{to, choices}, name, usage+": "+strings.Join(choices, ", "))
}

// A duration is also a bare number of seconds, or a number of days.
type duration time.Duration

func (d *duration) String() string { return "" }

func (d *duration) Set(text string) error {
	scale := time.Duration(1)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		text, scale = days+"h", 24
	} else if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 || parsed*scale/scale != parsed {
		return errors.New("want a duration such as 90, 90s, 30m, 2h or 7d")
	}
	*d = duration(parsed * scale)
	return nil
}

type choice struct {
	to      *string
	choices []string
}

func (c choice) String() string { return "" }

func (c choice) Set(text string) error {
	if *c.to = strings.ToLower(text); !slices.Contains(c.choices, *c.to) {
		return fmt.Errorf("want one of %s", strings.Join(c.choices, ", "))
	}
	return nil
}

// A count is a number from 1 to its limit.
type count struct {
	to    *int
	limit int
}

func (c count) String() string { return "" }

func (c count) Set(text string) (err error) {
	if *c.to, err = strconv.Atoi(text); err != nil || *c.to < 1 || *c.to > c.limit {
		return fmt.Errorf("want a number from 1 to %d", c.limit)
	}
	return nil
}

// A single is a text that a repeated flag may not override.
type single struct{ to *string }

func (s single) String() string { return "" }

func (s single) Set(text string) error {
	if *s.to != "" && *s.to != text {
		return fmt.Errorf("it was already given as %q", *s.to)
	}
	*s.to = text
	return nil
}

// texts are the values of a repeated flag, neither split nor trimmed.
type texts []string

func (t *texts) String() string { return "" }

func (t *texts) Set(text string) error {
	if text != "" { // the library sets a flag's short name to its String
		*t = append(*t, text)
	}
	return nil
}
