package jobs

import (
	"context"
	"net/url"
	"path"
	"slices"
	"strings"
)

// An Artifact is a file that a job made.
type Artifact struct {
	URL         string `json:"url"`
	Name        string `json:"name,omitempty"`
	ContentType string `json:"contentType,omitempty"`
	Size        int64  `json:"size,omitempty"`
	SHA256      string `json:"sha256,omitempty"`
}

const maxArtifacts = 10_000

func (j *Job) artifacts(ctx context.Context, r *reply) ([]Artifact, error) {
	e := j.driver.Artifacts
	if !e.given() {
		return findArtifacts(r), nil
	}
	values, err := e.values(ctx, r.input(), j.vars(), maxArtifacts)
	if err != nil && !j.driver.builtin {
		return nil, err
	}
	var found collection
	found.walk(values, true, 0)
	return found.list, nil
}

var link = pattern(`https?://[^\s"'<>()\[\]]*[^\s"'<>()\[\].,;:]`)

// findArtifacts takes the links that a reply offers as output, not those that it
// echoes or cites: --save fetches whatever is returned.
func findArtifacts(r *reply) []Artifact {
	var found collection
	if r.json != nil {
		found.walk(r.json, false, 0)
		return found.list
	}
	heading := ""
	for line := range strings.Lines(head(r.text, textLimit)) {
		label, _, _ := strings.Cut(line, "http")
		if strings.HasSuffix(strings.TrimSpace(line), ":") {
			heading = line
		}
		ws := words(heading + " " + label)
		if !notOutput.hasAny(ws) && (fileKeys.hasAny(ws) || resultWords.hasAny(ws)) {
			for _, address := range link().FindAllString(line, -1) {
				found.add(Artifact{URL: address})
			}
		}
	}
	return found.list
}

const (
	fileKeys  = outputKeys + " artifact image video file downloads assets attachments model mesh thumbnail "
	notOutput = echoKeys + " status poll cancel webhook callback source sources citations references links metadata logs prompt upload "
)

type collection struct {
	list []Artifact
	seen map[string]bool
}

func (c *collection) add(a Artifact) {
	u, err := url.Parse(a.URL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || c.seen[a.URL] || len(c.list) >= maxArtifacts {
		return
	}
	if c.seen == nil {
		c.seen = map[string]bool{}
	}
	c.seen[a.URL] = true
	c.list = append(c.list, a)
}

// walk collects the links in v. Offered says that the members around v name it as output.
func (c *collection) walk(v any, offered bool, depth int) {
	if depth > 2*maxDepth {
		return
	}
	switch v := v.(type) {
	case string:
		if offered && len(v) < textLimit && link().FindString(v) != "" {
			c.add(Artifact{URL: v})
		}
	case []any:
		for _, item := range v {
			c.walk(item, offered, depth+1)
		}
	case map[string]any:
		if a := describeArtifact(v); a.URL != "" && (offered || a.SHA256 != "" || isMedia(a.URL)) {
			c.add(a)
			return
		}
		for _, key := range keys(v) {
			if ws := words(key); !notOutput.hasAny(ws) {
				text, _ := v[key].(string)
				c.walk(v[key], offered || fileKeys.hasAny(ws) || resultWords.hasAny(ws) && isMedia(text), depth+1)
			}
		}
	}
}

func describeArtifact(object map[string]any) Artifact {
	text := func(names ...string) string {
		s, _ := member(object, names...).(string)
		return s
	}
	size, _ := number(member(object, "sizebytes", "filesize", "size"))
	return Artifact{
		URL:         text("url", "downloadurl", "uri"),
		Name:        text("filename", "name"),
		ContentType: text("contenttype", "mimetype"),
		Size:        int64(min(max(size, 0), 1<<53)),
		SHA256:      strings.TrimPrefix(text("checksumsha256", "sha256"), "sha256:"),
	}
}

func isMedia(address string) bool {
	if len(address) > textLimit {
		return false
	}
	u, err := url.Parse(address)
	return err == nil && slices.Contains(strings.Fields(".png .jpg .jpeg .webp .gif .mp4 .webm .mov .mp3 .wav .glb .zip"), strings.ToLower(path.Ext(u.Path)))
}
