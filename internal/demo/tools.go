package demo

import (
	"bytes"
	"encoding/json"
	"image"
	"image/color"
	"image/png"
	"maps"
	"slices"
	"time"
)

// arguments has the arguments of every tool.
type arguments struct {
	Text    string  `json:"text"`
	Target  string  `json:"target"`
	Env     string  `json:"env"`
	Seconds float64 `json:"seconds"`
	Scene   int64   `json:"scene"`

	JobID          string   `json:"job_id"`
	Limit          int      `json:"limit"`
	IdempotencyKey string   `json:"idempotency_key"`
	MaxSpendUSD    *float64 `json:"max_spend_usd"`
	DryRun         bool     `json:"dry_run"`
}

// tool describes work without regard to the style that carries it.
type tool struct {
	name, description string
	types             map[string]string // the JSON type of each argument
	required          []string
	plan              func(arguments) (plan, *rpcError)
}

// plan is the course of one piece of work: a question, then steps, then an ending.
type plan struct {
	question string // asks for approval, if set
	steps    []step
	result   *toolResult
	failure  *rpcError // ends the work instead of a result, if set
}

type step struct {
	message string
	takes   time.Duration
}

// echo is the one tool that answers at once in every style.
var echo = tool{name: "echo", description: "Return the text at once.", types: map[string]string{"text": "string"}}

var slowTools = []tool{
	{"build", "Build a target, in a second or two.", map[string]string{"target": "string"}, []string{"target"}, planBuild},
	{"deploy", "Ask for approval, then deploy.", map[string]string{"env": "string"}, nil, planDeploy},
	{"sleep", "Work for the given number of seconds.", map[string]string{"seconds": "number"}, nil, planSleep},
	{"fail", "Start work that fails.", nil, nil, planFail},
	{"render", "Render a scene as a small PNG image.", map[string]string{"scene": "integer"}, nil, planRender},
}

// planCall returns the plan for a call of one of the slow tools.
func planCall(p params) (plan, *rpcError) {
	i := slices.IndexFunc(slowTools, func(t tool) bool { return t.name == p.Name })
	if i < 0 {
		return plan{}, errorf(codeInvalidParams, "unknown tool %q", p.Name)
	}
	return slowTools[i].plan(p.Arguments)
}

func planBuild(a arguments) (plan, *rpcError) {
	if a.Target == "" {
		return plan{}, errorf(codeInvalidParams, "build needs a target")
	}
	return plan{
		steps: []step{
			{"fetching dependencies", 400 * time.Millisecond},
			{"compiling " + a.Target, 500 * time.Millisecond},
			{"linking", 300 * time.Millisecond},
		},
		result: structured(object{"target": a.Target, "artifact": "dist/" + a.Target + ".tar.gz", "warnings": 0}),
	}, nil
}

func planDeploy(a arguments) (plan, *rpcError) {
	if a.Env == "" {
		a.Env = "staging"
	}
	return plan{
		question: "Deploy to " + a.Env + "?",
		steps:    []step{{"rolling out to " + a.Env, 400 * time.Millisecond}},
		result:   structured(object{"env": a.Env, "deployed": true}),
	}, nil
}

func planSleep(a arguments) (plan, *rpcError) {
	const year = 365 * 24 * 60 * 60
	if a.Seconds < 0 || a.Seconds > year {
		return plan{}, errorf(codeInvalidParams, "seconds must be between 0 and %d", year)
	}
	return plan{
		steps:  []step{{"sleeping", time.Duration(a.Seconds * float64(time.Second))}},
		result: structured(object{"slept": a.Seconds}),
	}, nil
}

func planFail(arguments) (plan, *rpcError) {
	return plan{
		steps:   []step{{"trying", 300 * time.Millisecond}},
		failure: errorf(codeInternal, "the work failed, as this tool's always does"),
	}, nil
}

func planRender(a arguments) (plan, *rpcError) {
	const size = 32
	img := image.NewRGBA(image.Rect(0, 0, size, size))
	for y := range size {
		for x := range size {
			img.Set(x, y, color.RGBA{R: uint8(8 * x), G: uint8(8 * y), B: uint8(37 * a.Scene), A: 255})
		}
	}
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		return plan{}, errorf(codeInternal, "encode the image: %v", err)
	}
	result := structured(object{"scene": a.Scene, "width": size, "height": size})
	result.Content = append(result.Content, content{Type: "image", MIMEType: "image/png", Data: file.Bytes()})
	return plan{steps: []step{{"rendering", 500 * time.Millisecond}}, result: result}, nil
}

// describe returns the tool's entry in tools/list, with any arguments that the style adds.
func (t tool) describe(moreTypes map[string]string) object {
	types := map[string]string{}
	maps.Copy(types, t.types)
	maps.Copy(types, moreTypes)
	properties := object{}
	for name, kind := range types {
		properties[name] = object{"type": kind}
	}
	schema := object{"type": "object", "properties": properties}
	if t.required != nil {
		schema["required"] = t.required
	}
	return object{"name": t.name, "description": t.description, "inputSchema": schema}
}

type toolResult struct {
	ResultType        string    `json:"resultType,omitempty"`
	Content           []content `json:"content"`
	StructuredContent object    `json:"structuredContent,omitempty"`
	IsError           bool      `json:"isError,omitempty"`
	Meta              object    `json:"_meta,omitempty"`
}

type content struct {
	Type     string  `json:"type"`
	Text     *string `json:"text,omitempty"`
	MIMEType string  `json:"mimeType,omitempty"`
	Data     []byte  `json:"data,omitempty"`
}

func text(s string) *toolResult {
	return &toolResult{Content: []content{{Type: "text", Text: &s}}}
}

func jsonText(v object) *toolResult {
	data, _ := json.Marshal(v) // only plain values are passed
	return text(string(data))
}

func structured(v object) *toolResult {
	r := jsonText(v)
	r.StructuredContent = v
	return r
}

func (r *toolResult) asError() *toolResult {
	r.IsError = true
	return r
}
