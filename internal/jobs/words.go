package jobs

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// words splits a camel, Pascal, snake or spaced name into lower-case words.
func words(name string) []string {
	var out []string
	for _, part := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		runes, start := []rune(part), 0
		for i := 1; i < len(runes); i++ {
			endsAcronym := i+1 < len(runes) && unicode.IsLower(runes[i+1]) && string(runes[i+1:]) != "s"
			if unicode.IsUpper(runes[i]) && (!unicode.IsUpper(runes[i-1]) || endsAcronym) {
				out = append(out, strings.ToLower(string(runes[start:i])))
				start = i
			}
		}
		out = append(out, strings.ToLower(string(runes[start:])))
	}
	return out
}

// fold makes jobId, job_id and "Job ID" equal.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func last(ws []string) string {
	if len(ws) == 0 {
		return ""
	}
	return ws[len(ws)-1]
}

// akin reports whether two words are forms of one, as transcript and transcription are.
func akin(a, b string) bool {
	const stem = 6
	a, b = strings.TrimSuffix(a, "s"), strings.TrimSuffix(b, "s")
	if len(a) > len(b) {
		a, b = b, a
	}
	return a == b || len(a) >= stem-1 && strings.HasPrefix(b, a[:min(len(a), stem)])
}

func hasAkin(ws []string, word string) bool {
	return slices.ContainsFunc(ws, func(w string) bool { return akin(w, word) })
}

// A wordSet is words with a space on both sides of each. As a constant it costs
// nothing when the program starts.
type wordSet string

func (s wordSet) has(word string) bool {
	return word != "" && strings.Contains(string(s), " "+word+" ")
}

func (s wordSet) hasAny(ws []string) bool { return slices.ContainsFunc(ws, s.has) }

func (s wordSet) hasAll(ws []string) bool { return len(s.drop(ws)) == 0 }

// drop returns the words that are not in s.
func (s wordSet) drop(ws []string) []string { return slices.DeleteFunc(slices.Clone(ws), s.has) }

// pattern compiles a case-blind regular expression on first use.
func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + source) })
}
