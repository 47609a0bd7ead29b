//go:build interop

package interop

import "testing"

// A jobServer is a real server without tasks, in front of a paid service.
type jobServer struct {
	name         string
	serve        func(t *testing.T, apiURL string) string // returns the value of -s
	create       string
	api          paidAPI
	pendingPolls int32
}

// Both servers talk only to the base URL they are given. Firecrawl's action
// log is off unless CLOUD_SERVICE is set, and Meshy has no telemetry.
func firecrawl(apiURL string) []string {
	return withEnv(node("node_modules/firecrawl-mcp/dist/index.js"), "FIRECRAWL_API_URL="+apiURL, "FIRECRAWL_API_KEY=fc-test")
}

func meshy(apiURL string) []string {
	return withEnv(node("node_modules/@meshy-ai/meshy-mcp-server/dist/index.js"), "MESHY_API_HOST="+apiURL, "MESHY_API_KEY=msy_test")
}

// Firecrawl says "success" about the request, also when the job has failed.
var firecrawlAPI = paidAPI{
	path:    "/v2/agent",
	created: `{"success":true,"id":"` + jobID + `"}`,
	pending: `{"success":true,"status":"processing"}`,
	done:    `{"success":true,"status":"completed","data":{"answer":"the-goods"},"creditsUsed":3}`,
	failed:  `{"success":true,"status":"failed","error":"out of luck"}`,
}

var meshyAPI = paidAPI{
	path:    "/openapi/v2/text-to-3d",
	created: `{"result":"` + jobID + `"}`,
	pending: `{"id":"` + jobID + `","status":"IN_PROGRESS","progress":40,"created_at":1767225600000}`,
	done:    `{"id":"` + jobID + `","status":"SUCCEEDED","progress":100,"created_at":1767225600000,"model_urls":{"glb":"http://127.0.0.1/the-goods.glb"}}`,
	failed:  `{"id":"` + jobID + `","status":"FAILED","progress":40,"created_at":1767225600000,"task_error":{"message":"out of luck"}}`,
}

var jobServers = []jobServer{{
	name:   "firecrawl/stdio",
	serve:  func(t *testing.T, apiURL string) string { return serveStdio(t, firecrawl(apiURL)) },
	create: "firecrawl_agent prompt=growers", api: firecrawlAPI, pendingPolls: 2,
}, {
	name: "firecrawl/http",
	serve: func(t *testing.T, apiURL string) string {
		return serveHTTP(t, withEnv(firecrawl(apiURL), "HTTP_STREAMABLE_SERVER=true", "HOST=127.0.0.1"), "0").url
	},
	create: "firecrawl_agent prompt=growers", api: firecrawlAPI, pendingPolls: 2,
}, {
	// Its status tool can poll by itself, five seconds apart, so one pending reply is enough.
	name:   "meshy/stdio",
	serve:  func(t *testing.T, apiURL string) string { return serveStdio(t, meshy(apiURL)) },
	create: "meshy_text_to_3d prompt=teapot", api: meshyAPI, pendingPolls: 1,
}}

var (
	jobDone   = fields{"id": jobID, "kind": "job", "status": "completed", "ok": true, "data": containing("the-goods")}
	jobFailed = fields{"id": jobID, "kind": "job", "status": "failed", "ok": false, "error.kind": "failed", "result": containing("out of luck")}
)

// A jobTest gets a machine and the arguments that submit the job.
type jobTest func(m *machine, submit []string)

// onJobServers runs a test against every job server, with the built-in profile
// and with inference alone, and requires that exactly one job was paid for.
func onJobServers(t *testing.T, ending func(paidAPI) string, test jobTest) {
	t.Parallel()
	for _, s := range jobServers {
		for profile, flags := range map[string]string{"built-in": "", "inferred": "--profile infer"} {
			t.Run(s.name+"/"+profile, func(t *testing.T) {
				t.Parallel()
				service, m := startStandIn(t, s.api, s.pendingPolls, ending(s.api)), newMachine(t)
				test(m, append(words("jobs run", s.create, flags), "-s", s.serve(t, service.url)))
				if n := service.creates.Load(); n != 1 {
					t.Errorf("%d jobs were created, want 1", n)
				}
			})
		}
	}
}

func succeeding(api paidAPI) string { return api.done }
func failing(api paidAPI) string    { return api.failed }

func TestJobResult(t *testing.T) {
	onJobServers(t, succeeding, func(m *machine, submit []string) {
		submit = append(submit, "--key", "nightly")
		m.run(exitOK, submit...).has(jobDone)
		m.run(exitOK, submit...).has(jobDone, fields{"replayed": true})
	})
}

func TestFailedJob(t *testing.T) {
	onJobServers(t, failing, func(m *machine, submit []string) {
		m.run(exitFailed, submit...).has(jobFailed)
	})
}

func TestDetachedJob(t *testing.T) {
	onJobServers(t, succeeding, func(m *machine, submit []string) {
		m.run(exitOK, append(submit, "--no-wait")...).has(fields{"id": jobID, "status": "working"})
		m.run(exitOK, "wait", jobID).has(jobDone)
	})
}
