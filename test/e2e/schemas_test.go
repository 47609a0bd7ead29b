//go:build unix

package e2e

import (
	"strings"
	"testing"
)

func TestSchemaLetsAGoodCallThrough(t *testing.T) {
	const branch = `{"type":"object","properties":{"of":{"$ref":"#/$defs/node"}}}`
	deep := strings.Repeat(`{"of":`, 40) + `{}` + strings.Repeat(`}`, 40)
	each(t, map[string]struct{ schema, word, sent string }{
		"a recursive anyOf": {
			`{"properties":{"x":{"$ref":"#/$defs/node"}},"$defs":{"node":{"anyOf":[` + branch + `,` + branch + `]}}}`, "x:=" + deep, `{"x":` + deep + `}`,
		},
		"a wide space":           {`{"properties":{"x":{"type":"string","pattern":"^\\S+\\s\\S+$"}}}`, "x=山田\u3000太郎", `{"x":"山田\u3000太郎"}`},
		"an accent":              {`{"properties":{"x":{"type":"string","pattern":"^\\w+$"}}}`, "x=café", `{"x":"café"}`},
		"a required default":     {`{"properties":{"x":{},"n":{"default":3}},"required":["x","n"]}`, "x=a", `{"x":"a","n":3}`},
		"a default overridden":   {`{"properties":{"n":{"type":"integer","default":3}},"required":["n"]}`, "n=4", `{"n":4}`},
		"a default in an object": {`{"properties":{"x":{"properties":{"n":{"default":3}},"required":["n"]}}}`, "x:={}", `{"x":{}}`},
	}, func(t *testing.T, tt struct{ schema, word, sent string }) {
		s, m := setup(t, modern)
		s.Add(tool{Name: "checked", Plain: true, Schema: tt.schema})
		m.run("call", "checked", tt.word).ends(0)
		wantJSON(t, wantRequests(t, s, "tools/call", 1)[0].Arguments(), tt.sent)
	})
}

func TestSchemaMessageNamesEachTypeOnce(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.Add(tool{Name: "checked", Schema: `{"properties":{"x":{"type":"string","anyOf":[{"type":"string"},{"type":"null"}]}}}`})
	m.run("call", "checked", "x:=null").refuses(`"x" must be text, not null`)
}

func TestKeyOutlivesAChangeOfDefault(t *testing.T) {
	t.Parallel()
	s, m := setup(t, legacy)
	for _, value := range []string{"1", "2"} {
		s.Add(tool{Name: "sized", Schema: `{"properties":{"n":{"default":` + value + `}},"required":["n"]}`})
		m.run(words("call sized --key k")...).ends(0)
	}
	only(t, s)
}

func TestDryRunInAnySpelling(t *testing.T) {
	each(t, map[string]string{"camel": "dryRun", "dashed": "dry-run", "capital": "DryRun", "joined": "dryrun"}, func(t *testing.T, name string) {
		s, m := setup(t, modern)
		s.Add(tool{Name: "edit", Plain: true, Schema: `{"properties":{"` + name + `":{"type":"boolean"}}}`})
		m.run(words("call edit --dry-run --key k")...).ends(0)
		m.run("call", "edit", name+"=true", "--key", "k").ends(0)
		m.run("call", "edit", name+"=false", "--dry-run").ends(0)
		m.run(words("call edit --key k")...).ends(0).has(`{"replayed":null}`) // no preview used up the key
		for i, r := range wantRequests(t, s, "tools/call", 4) {
			if isPreview := r.Arguments()[name] == true; isPreview != (i < 3) {
				t.Errorf("call %d had the arguments %v", i+1, r.Arguments())
			}
		}
	})
}

func TestDryRunNeedsASwitch(t *testing.T) {
	each(t, map[string]string{
		"a longer name": `{"properties":{"dryRunReport":{"type":"boolean"}}}`,
		"a text":        `{"properties":{"dryRun":{"type":"string"}}}`,
	}, func(t *testing.T, schema string) {
		s, m := setup(t, modern)
		s.Add(tool{Name: "edit", Plain: true, Schema: schema})
		m.run(words("call edit --dry-run")...).refuses("edit")
		wantRequests(t, s, "tools/call", 0)
	})
}

func TestKeyedCallWithAnUnknownDryRunIsRefused(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	m.run(words("call work dryRun=true --key k")...).refuses("would be real")
	wantRequests(t, s, "tools/call", 0)
}

func TestScriptMustGiveARequiredFieldThatHasADefault(t *testing.T) {
	t.Parallel()
	s, m := setup(t, modern)
	s.Add(tool{Name: "ask", Ask: map[string]object{"confirm": {"message": "?", "requestedSchema": object{
		"type": "object", "properties": object{"approved": object{"type": "boolean", "default": true}}, "required": []string{"approved"},
	}}}})
	m.run("call", "ask", "--answer-jq", `{action: "accept"}`).says(`"approved" is required`).ends(exitInput)
	wantNoAnswer(t, s)
}
