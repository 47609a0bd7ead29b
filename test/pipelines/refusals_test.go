//go:build interop && linux

package pipelines

import (
	"maps"
	"testing"
)

// Each server has its own way to report that its service failed. Only a refusal may be stored as
// a failure, since --retry-failed would submit again after one.
func TestCreateThatTheServiceDidNotAnswerWell(t *testing.T) {
	const (
		gitlabCreate = "jobs run create_pipeline project_id=7 ref=main"
		argocdSync   = "jobs run sync_application applicationName=shop"
	)
	circleWith := func(changes script) script {
		api := circleAPI()
		maps.Copy(api, changes)
		return api
	}
	const circleRun = "POST " + circleProject + "/pipeline/run"
	type create struct {
		server  func(*testing.T, script) machine
		api     script
		command string
		exit    int
	}
	each(t, map[string]create{
		"GitLab, a gateway timeout":   {gitlab, script{createPipeline: {{504, `{}`}}}, gitlabCreate, exitUnknown},
		"GitLab, no such branch":      {gitlab, script{createPipeline: {{400, `{"message":{"base":["Reference not found"]}}`}}}, gitlabCreate, exitFailed},
		"Argo CD, a gateway's page":   {argocd, script{syncApplication: {{504, `<html></html>`}}}, argocdSync, exitUnknown},
		"Argo CD, a bad token":        {argocd, script{syncApplication: {{401, `{"error":"invalid session","code":16,"message":"invalid session"}`}}}, argocdSync, exitAuth},
		"CircleCI, a gateway timeout": {circleci, circleWith(script{circleRun: {{504, `{}`}}}), runPipeline, exitUnknown},
		"CircleCI, two definitions": {circleci, circleWith(script{
			circleRun: nil,
			"GET /api/v2/projects/p1/pipeline-definitions": {ok(`{"items":[{"id":"d1","name":"build"},{"id":"d2","name":"deploy"}]}`)},
		}), runPipeline, exitFailed},
	}, func(t *testing.T, tt create) {
		tt.server(t, tt.api).run(tt.exit, tt.command)
	})
}
