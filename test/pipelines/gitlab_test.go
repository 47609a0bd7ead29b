//go:build interop && linux

package pipelines

import (
	"slices"
	"testing"
)

// GitLab numbers pipelines and jobs apart, so both are 901 here.
const (
	gitlabPipeline = `{"id":901,"project_id":7,"sha":"a91957a8","ref":"main","status":"STATUS","created_at":"2026-01-05T10:00:00Z",
		"updated_at":"2026-01-05T10:00:00Z","web_url":"https://gitlab.test/app/-/pipelines/901"}`
	gitlabJob = `{"id":901,"name":"deploy","stage":"deploy","ref":"main","tag":false,"status":"STATUS","created_at":"2026-01-05T10:00:00Z",
		"pipeline":{"id":77,"project_id":7,"status":"success","ref":"main","sha":"a91957a8"},"web_url":"https://gitlab.test/app/-/jobs/901"}`

	createPipeline = "POST /api/v4/projects/7/pipeline"
	readPipeline   = "GET /api/v4/projects/7/pipelines/901"
	retryJob       = "POST /api/v4/projects/7/jobs/900/retry"
	readJob        = "GET /api/v4/projects/7/jobs/901"
)

func pipelineIn(statuses string) []reply { return inStatuses(gitlabPipeline, statuses) }
func jobIn(statuses string) []reply      { return inStatuses(gitlabJob, statuses) }

func gitlab(t *testing.T, api script) machine {
	return newMachine(t, "@zereight/mcp-gitlab/build/index.js",
		"GITLAB_API_URL="+startStandIn(t, api)+"/api/v4", "GITLAB_PERSONAL_ACCESS_TOKEN=stand-in-token",
		"USE_PIPELINE=true", "GITLAB_DISABLE_VERSION_CHECK=true")
}

func TestGitLabPipeline(t *testing.T) {
	type pipeline struct {
		reads []reply
		exit  int
		shows string
	}
	each(t, map[string]pipeline{
		"succeeds through an outage": {slices.Concat(pipelineIn("pending"), []reply{{503, `{}`}}, pipelineIn("running success")), 0, `"id":"901"`},
		"fails":                      {pipelineIn("running failed"), exitFailed, "pipelines/901"},
	}, func(t *testing.T, tt pipeline) {
		m := gitlab(t, script{createPipeline: pipelineIn("created"), readPipeline: tt.reads})
		m.run(tt.exit, "jobs run create_pipeline project_id=7 ref=main").shows(tt.shows)
	})
}

func TestGitLabManualPipelineGoesOnOnceItIsStarted(t *testing.T) {
	t.Parallel()
	m := gitlab(t, script{createPipeline: pipelineIn("created"), readPipeline: pipelineIn("running manual running success")})
	m.run(exitUnknown, "jobs run create_pipeline project_id=7 ref=main --key k").shows("manual", "wait again")
	m.run(0, "wait --key k")
}

func TestGitLabRetriedPipelineIsNotItsEarlierFailure(t *testing.T) {
	t.Parallel()
	m := gitlab(t, script{
		"POST /api/v4/projects/7/pipelines/901/retry": pipelineIn("failed"),
		readPipeline: pipelineIn("failed failed running success"),
	})
	m.run(0, "jobs run retry_pipeline project_id=7 pipeline_id=901")
}

func TestGitLabRetriedJobIsNotThePipelineWithItsNumber(t *testing.T) {
	t.Parallel()
	m := gitlab(t, script{retryJob: jobIn("pending"), readJob: jobIn("running failed")})
	m.run(exitFailed, "jobs run retry_pipeline_job project_id=7 job_id=900").shows(`"id":"901"`, "jobs/901")
}

func TestGitLabCancelsTheRetriedJobAndNoPipeline(t *testing.T) {
	t.Parallel()
	m := gitlab(t, script{
		retryJob: jobIn("pending"),
		"POST /api/v4/projects/7/jobs/901/cancel": jobIn("canceling"),
		readJob: jobIn("running canceling canceled"),
	})
	id := m.run(0, "jobs run retry_pipeline_job project_id=7 job_id=900 --no-wait").ID
	m.run(0, "cancel", id)
	m.run(exitCancelled, "wait", id)
}
