package output

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe makes someone else's text harmless within one line of a terminal or a
// log. Colour and cursor sequences are dropped, line breaks and tabs become
// spaces, and other control or bidirectional characters become U+FFFD.
func Safe(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch n := sequenceLength(text); {
		case n > 0:
			size = n
		case strings.HasPrefix(text, "\r\n"):
		case !isUnsafe(r):
			b.WriteRune(r)
		case unicode.IsSpace(r):
			b.WriteByte(' ')
		default:
			b.WriteRune(unicode.ReplacementChar)
		}
		text = text[size:]
	}
	return b.String()
}

// isUnsafe reports whether r can move the cursor, end a line or reorder text.
func isUnsafe(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// sequenceLength measures the ANSI control sequence that text starts with, if any.
func sequenceLength(text string) int {
	rest, ok := strings.CutPrefix(text, "\x1b[")
	if !ok {
		return 0
	}
	rest = strings.TrimLeftFunc(rest, func(r rune) bool { return ' ' <= r && r < '@' })
	if rest == "" || rest[0] < '@' || rest[0] > '~' {
		return 0
	}
	return len(text) - len(rest) + 1
}
