//go:build interop && linux

package pipelines

import (
	"fmt"
	"strings"
	"testing"
)

const (
	runPipeline   = `jobs run run_pipeline params:={"projectSlug":"gh/acme/shop","branch":"main"}`
	circleProject = "/api/v2/project/gh/acme/shop"
)

// A circleLook is the branch's latest pipeline at one look, with the status of each workflow.
type circleLook struct {
	number   int
	statuses string
}

// circleAPI is a project in which a run gets the number 42.
func circleAPI(looks ...circleLook) script {
	api := script{
		"GET " + circleProject:                         {ok(`{"id":"p1","organization_id":"o1"}`)},
		"GET /api/v2/projects/p1/pipeline-definitions": {ok(`{"items":[{"id":"d1","name":"build"}]}`)},
		"POST " + circleProject + "/pipeline/run":      {ok(`{"number":42}`)},
	}
	for _, look := range looks {
		var workflows []string
		for i, status := range strings.Fields(look.statuses) {
			workflows = append(workflows, fmt.Sprintf(`{"id":"w%d","name":"stage-%[1]d","status":%q,"created_at":"2026-01-05T10:00:00Z",
				"pipeline_number":%d,"pipeline_id":"n%[3]d","project_slug":"gh/acme/shop"}`, i+1, status, look.number))
		}
		list, read := "GET "+circleProject+"/pipeline", fmt.Sprintf("GET /api/v2/pipeline/n%d/workflow", look.number)
		api[list] = append(api[list], circlePage(fmt.Sprintf(`{"id":"n%d","number":%[1]d,"project_slug":"gh/acme/shop"}`, look.number)))
		api[read] = append(api[read], circlePage(workflows...))
	}
	return api
}

func circlePage(items ...string) reply {
	return ok(`{"next_page_token":null,"items":[` + strings.Join(items, ",") + `]}`)
}

func circleci(t *testing.T, api script) machine {
	return newMachine(t, "@circleci/mcp-server-circleci/dist/index.js",
		"CIRCLECI_BASE_URL="+startStandIn(t, api), "CIRCLECI_TOKEN=stand-in-token", "DISABLE_TELEMETRY=true")
}

func TestCircleCIPipeline(t *testing.T) {
	type pipeline struct {
		looks []circleLook
		exit  int
		shows string
	}
	each(t, map[string]pipeline{
		"succeeds after an earlier failure": {[]circleLook{{41, "failed"}, {42, ""}, {42, "success running"}, {42, "success success"}}, 0, `"id":"42"`},
		"fails in its second workflow":      {[]circleLook{{41, "success"}, {42, "success failing"}, {42, "success failed"}}, exitFailed, "stage-2: failed"},
		"waits for approval":                {[]circleLook{{42, "running on_hold"}, {42, "success on_hold"}}, exitUnknown, "on hold"},
		"hidden by a later pipeline":        {[]circleLook{{42, "running"}, {43, "success"}}, exitUnknown, "pipeline 43"},
	}, func(t *testing.T, tt pipeline) {
		circleci(t, circleAPI(tt.looks...)).run(tt.exit, runPipeline).shows(tt.shows)
	})
}
