package journal

import (
	"os"
	"path"
	"reflect"
	"slices"
	"testing"
	"time"

	"mcptask/internal/safefile"
)

func TestPutThenRead(t *testing.T) {
	j := New(Dir(t.TempDir()))
	want := keyedJob()
	check(t, j.Put(want))
	if got, err := j.Load(folder, Ref{ID: "local-1"}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("Load: got %+v, %v; want %+v", got, err, want)
	}
	want.Result = nil
	if got, err := j.Get(folder, nightly); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("Get: got %+v, %v; want %+v", got, err, want)
	}
}

func TestAllSkipsPointersAndReportsDamage(t *testing.T) {
	j, dir := version1(t)
	check(t, dir.Write(path.Join(folder, "id-damaged.jsonl"), []byte("{")))
	var got []string
	for e, err := range j.All("") {
		if err != nil {
			got = append(got, "damaged")
		} else {
			got = append(got, e.ID)
		}
	}
	if slices.Sort(got); !slices.Equal(got, []string{"damaged", "job_1", "task/2"}) {
		t.Errorf("got %q", got)
	}
}

func TestFindLooksOnEveryServer(t *testing.T) {
	j, _ := version1(t)
	other := keyedJob()
	other.Server.Folder = Folder("other")
	check(t, j.Put(other))
	for id, want := range map[string]int{"job_1": 2, "task/2": 1, "unheard of": 0} {
		if found, err := j.Find(Ref{ID: id}); err != nil || len(found) != want {
			t.Errorf("%s is in %q, %v; want %d folders", id, found, err, want)
		}
	}
}

func TestRemoveTakesPointersAlong(t *testing.T) {
	j, dir := version1(t)
	check(t, j.Remove(folder, Ref{ID: "job_1"}))
	if left, err := dir.List(folder); err != nil || !slices.Equal(left, []string{Ref{ID: "task/2"}.file()}) {
		t.Errorf("left %q, %v", left, err)
	}
}

func TestAnIDDoesNotFollowItsKeyToOtherWork(t *testing.T) {
	j, _ := version1(t)
	later := keyedJob()
	later.ID, later.FormerIDs = "job_9", nil
	check(t, j.Put(later))
	if got, err := j.Get(folder, Ref{ID: "job_1"}); got != nil || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAReusedIDNamesTheLaterWork(t *testing.T) {
	j, _ := version1(t)
	later := keyedJob()
	later.Key, later.Started = "weekly", started.Add(time.Hour)
	check(t, j.Put(later))
	check(t, j.Put(keyedJob()))
	check(t, j.Remove(folder, nightly))
	if got, err := j.Get(folder, Ref{ID: "job_1"}); got == nil || got.Key != "weekly" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestPrune(t *testing.T) {
	for _, c := range []struct {
		name    string
		before  time.Time
		claimed bool
		removed int
	}{
		{"takes old endings, and no unfinished work", started.Add(time.Hour), false, 1},
		{"spares recent endings", started, false, 0},
		{"spares a key that is being submitted anew", started.Add(time.Hour), true, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			j, _ := version1(t)
			if c.claimed {
				release, err := j.Claim(t.Context(), folder, nightly)
				check(t, err)
				defer release()
			}
			removed, err := j.Prune("", c.before)
			if e, _ := j.Get(folder, nightly); err != nil || removed != c.removed || (e == nil) != (c.removed == 1) {
				t.Errorf("removed %d, %v, and left %v; want %d removed", removed, err, e, c.removed)
			}
		})
	}
}

func TestPruneSweepsUpAfterKilledProcesses(t *testing.T) {
	dir := Dir(t.TempDir())
	j := New(dir)
	release, err := j.Claim(t.Context(), folder, nightly)
	check(t, err)
	defer release()
	for _, name := range []string{safefile.TempPrefix + "old", safefile.TempPrefix + "new", "stale.lock"} {
		check(t, dir.Write(path.Join(folder, name)))
	}
	check(t, os.Chtimes(dir.Path(path.Join(folder, safefile.TempPrefix+"old")), time.Unix(1, 0), time.Unix(1, 0)))

	_, err = j.Prune("", started)
	check(t, err)
	left, err := dir.List(folder)
	if slices.Sort(left); err != nil || !slices.Equal(left, []string{safefile.TempPrefix + "new", nightly.file() + ".claim"}) {
		t.Errorf("left %q, %v", left, err)
	}
}
