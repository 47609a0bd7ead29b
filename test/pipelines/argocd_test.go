//go:build interop && linux

package pipelines

import (
	"fmt"
	"testing"
)

const (
	syncApplication = "POST /api/v1/applications/shop/sync"
	readApplication = "GET /api/v1/applications/shop"

	ourSync     = `{"sync":{"revision":"4f2a9c1"},"initiatedBy":{"username":"ci"}}`
	anotherSync = `{"sync":{"revision":"4f2a9c1"},"initiatedBy":{"automated":true}}`
)

// application is healthy and in sync throughout, since neither tells how one sync ended.
// Argo CD shows an operation under "operation" until it ends, and adds each success to the history.
func application(operation, state string, lastInHistory int) reply {
	return ok(fmt.Sprintf(`{"metadata":{"name":"shop"},"operation":%s,"status":{"sync":{"status":"Synced"},
		"health":{"status":"Healthy"},"history":[{"id":%d}],"operationState":%s}}`, operation, lastInHistory, state))
}

func syncState(operation, phase string, startedAtMinute int) string {
	return fmt.Sprintf(`{"operation":%s,"phase":%q,"message":"the sync is %[2]s","startedAt":"2026-01-05T10:%02d:00Z"}`, operation, phase, startedAtMinute)
}

func argocd(t *testing.T, api script) machine {
	return newMachine(t, "argocd-mcp/dist/index.js stdio", "ARGOCD_BASE_URL="+startStandIn(t, api), "ARGOCD_API_TOKEN=stand-in-token")
}

func TestArgoCDSync(t *testing.T) {
	var (
		requested    = application(ourSync, "null", 4)
		afterSuccess = application(ourSync, syncState(ourSync, "Succeeded", 0), 4)
		afterFailure = application(ourSync, syncState(ourSync, "Failed", 0), 4)
		running      = application(ourSync, syncState(ourSync, "Running", 5), 4)
		unavailable  = reply{503, `{"error":"connection refused","code":14,"message":"connection refused"}`}
		succeeded    = application("null", syncState(ourSync, "Succeeded", 5), 5)
		failed       = application("null", syncState(ourSync, "Failed", 5), 4)
	)
	type sync struct {
		replies []reply // to the sync, then to the reads
		exit    int
		shows   string
	}
	each(t, map[string]sync{
		"succeeds after an earlier failure": {[]reply{afterFailure, afterFailure, unavailable, running, succeeded}, 0, `"id":"shop"`},
		"fails after an earlier success":    {[]reply{afterSuccess, afterSuccess, running, failed}, exitFailed, "the sync is Failed"},
		"replaced by a like sync":           {[]reply{requested, requested, running, application("null", syncState(ourSync, "Succeeded", 9), 5)}, exitUnknown, "another sync"},
		"replaced unseen by another's":      {[]reply{requested, application("null", syncState(anotherSync, "Succeeded", 9), 5)}, exitUnknown, "another sync"},
		"replaced unseen after it ended":    {[]reply{requested, application("null", syncState(ourSync, "Failed", 9), 5)}, exitUnknown, "another sync"},
	}, func(t *testing.T, tt sync) {
		m := argocd(t, script{syncApplication: tt.replies[:1], readApplication: tt.replies[1:]})
		m.run(tt.exit, "jobs run sync_application applicationName=shop").shows(tt.shows)
	})
}
