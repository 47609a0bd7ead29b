package jobs

import (
	"encoding/json"
	"slices"
	"strings"

	"mcptask/internal/jsonx"
)

// textLimit is how much of a text is searched: a status comes before the output.
const textLimit = 8 << 10

// splitJSON separates a short heading from the JSON that it introduces.
func splitJSON(text string) (before string, embedded any) {
	start := strings.IndexByte(head(text, 300), '{')
	if start < 0 || (outputLabels + echoKeys).has(last(words(strings.TrimSuffix(strings.TrimSpace(text[:start]), "```json")))) {
		return text, nil
	}
	dec := json.NewDecoder(strings.NewReader(text[start:]))
	dec.UseNumber()
	if dec.Decode(&embedded) != nil {
		if embedded = parsePython(text[start:]); embedded != nil {
			return text[:start], embedded
		}
		return text, nil
	}
	return text[:start] + "\n" + head(text[start+int(dec.InputOffset()):], textLimit), embedded
}

var pythonToken = pattern(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\b(?:True|False|None)\b|[a-z_][\w.]*\((?:[^()]|\([^()]*\))*\)`)

// parsePython reads the text of str(dict), which many Python servers send for JSON.
func parsePython(text string) any {
	if len(text) > 8*textLimit {
		return nil
	}
	return parseJSON([]byte(pythonToken().ReplaceAllStringFunc(text, func(token string) string {
		switch {
		case token == "None":
			return "null"
		case token == "True" || token == "False":
			return strings.ToLower(token)
		case token[0] == '\'' || token[0] == '"':
			token = token[1 : len(token)-1]
		}
		quoted, _ := jsonx.Marshal(token) // a string always marshals
		return string(quoted)
	})))
}

// outputLabels begin text that the job wrote, where any line may look like a status.
const outputLabels wordSet = " output outputs logs log stdout stderr text transcript content results steps jobs tasks stages "

var (
	labelled  = pattern(`^([a-z][\w .-]{0,80}?)\s*[:=]\s*(.*)$`)
	separator = pattern(`\s\|\s|[,;.]\s|\s\(`)
	tableRow  = pattern(`^\|([^|]+)\|([^|]+)\|$`)
	markup    = pattern("\\*\\*|`|^[^a-z0-9]+")
)

// freeLabels are followed by text that could itself hold labels.
const freeLabels = outputLabels + echoKeys + " prompt query command title description message "

// labels reads "Label: value" pairs, up to the job's output. The first of a name wins,
// except that a job told only in parts has the status of them all.
func labels(text string, s *subject) map[string]any {
	found := map[string]any{}
	repeats := map[string][]any{}
	inOutput := false
	for line := range strings.Lines(head(text, textLimit)) {
		inOutput = inOutput || strings.HasPrefix(line, "#") && len(found) > 0 && outputLabels.has(fold(line))
		for _, p := range pairs(line) {
			if s != nil && s.id != "" {
				if _, rest, ok := strings.Cut(p.name, " "+s.id+" "); ok {
					p.name = rest // "Job 7 status" is the status
				}
			}
			earlier := member(found, fold(p.name))
			if (earlier == nil || earlier == "") && (!inOutput || slices.Contains(exitKeys, fold(p.name))) {
				found[p.name] = labelValue(p.value)
			} else if !inOutput {
				repeats[p.name] = append(repeats[p.name], labelValue(p.value))
			}
			if name := last(words(p.name)); freeLabels.has(name) {
				inOutput = inOutput || p.value == "" || outputLabels.has(name) && len(stateWords(found, nil)) > 0
				break
			}
		}
	}
	for name, later := range repeats {
		if stateKeys.has(fold(name)) && s.partIn(found) {
			found[name] = append(later, found[name])
		}
	}
	return found
}

// partIn reports whether the object has the id of a part of the job, as 7_1 is of 7, and not the job's own.
func (s *subject) partIn(object map[string]any) bool {
	return s != nil && s.id != "" && !s.heldBy(object) && slices.ContainsFunc(keys(object), func(key string) bool {
		rest, ok := strings.CutPrefix(scalar(object[key]), s.id)
		return ok && strings.IndexAny(rest, "_-.[") == 0 && idWords.has(last(words(key)))
	})
}

type pair struct{ name, value string }

// pairs splits a line such as "id=7, state=done (3 failed)" or a table's row of two cells.
func pairs(line string) []pair {
	line = tableRow().ReplaceAllString(strings.TrimSpace(line), "$1: $2")
	var found []pair
	for _, part := range separator().Split(line, -1) {
		m := labelled().FindStringSubmatch(markup().ReplaceAllString(part, ""))
		switch {
		case m != nil && !strings.HasPrefix(m[2], "//"):
			found = append(found, pair{m[1], strings.TrimSpace(m[2])})
		case len(found) > 0 && stateKeys.has(last(words(found[len(found)-1].name))):
			found[len(found)-1].value += " (" + part // a remark on the status
		}
	}
	return found
}

func labelValue(text string) any {
	switch strings.ToLower(text) {
	case "true", "yes":
		return true
	case "false", "no":
		return false
	}
	return strings.Trim(text, `"'.,)`)
}
