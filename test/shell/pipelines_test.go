//go:build interop && unix

package shell

import (
	"regexp"
	"strings"
	"testing"

	"mcptask/test/stores/service"
)

// TestPipelines gives each job and each pod a new machine. They share only a journal on PostgreSQL.
func TestPipelines(t *testing.T) {
	t.Parallel()
	postgres, err := service.Postgres()
	check(t, err)
	t.Cleanup(postgres.Close)
	newJournal := func(t *testing.T) string {
		url, err := postgres.NewJournal()
		check(t, err)
		return "MCPTASK_JOURNAL=" + url
	}

	for file, secondJob := range map[string]string{"github-actions.yml": "\n  approve:\n", "gitlab-ci.yml": "\napprove:\n"} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			submit, approve, _ := strings.Cut(read(t, "examples/"+file), secondJob)
			testApproval(t, newJournal(t), strings.Join(scripts(submit), ""), strings.Join(scripts(approve), ""))
		})
	}
	t.Run("kubernetes-job.yml", func(t *testing.T) {
		t.Parallel()
		testPods(t, newJournal(t), read(t, "examples/kubernetes-job.yml"))
	})
}

func testApproval(t *testing.T, journal, submit, approve string) {
	host := newMachine(t)
	host.run("tar", "-cf", "release.tar.gz", "--use-compress-program", "gzip -1", "-C", binDir, "mcptask")
	for _, style := range []string{"modern", "legacy"} {
		url := serve(t, style).url
		runner := func() *machine {
			return newMachine(t, "CI=true", "GITHUB_RUN_ID=7", "CI_PIPELINE_ID=7", "RUNNER_TEMP=.", "GITHUB_PATH=path",
				journal, "MCPTASK_SERVER="+url, "MCPTASK_ARCHIVE=file://"+host.path("release.tar.gz"))
		}
		for range 2 {
			if out := runner().sh(submit); !strings.Contains(out, `"status":"input_required"`) {
				t.Fatalf("%s: nothing was parked:\n%s", style, out)
			}
		}
		for _, job := range []string{approve, approve, submit} {
			if out := runner().sh(job); !strings.Contains(out, `"deployed":true`) {
				t.Fatalf("%s: nothing was deployed:\n%s", style, out)
			}
		}
		runner().prints(`mcptask list | grep -c .`, "1")
	}
}

func testPods(t *testing.T, journal, manifest string) {
	command := regexp.MustCompile(`command: \[(.*)\]`).FindStringSubmatch(manifest)
	if command == nil {
		t.Fatal("the Job has no command")
	}
	m := newMachine(t, journal, "MCPTASK_SERVER="+serve(t, "modern").url)
	m.write("targets.jsonl", scripts(manifest)[0])
	m.sh(`for pod in 1 2 3 4; do
			MCPTASK_STATE_DIR=$HOME/pod-$pod ` + strings.ReplaceAll(command[1], ", ", " ") + ` >out-$pod &
			pods+=($!)
		done
		for pod in "${pods[@]}"; do wait "$pod"; done`)
	m.prints(`cat out-* | grep -c .; grep -lF '`+built+`' out-* | xargs`, "16", "out-1 out-2 out-3 out-4")
	m.prints(`mcptask list | grep -c .`, "4")
}
