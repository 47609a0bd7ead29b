package jobs

import (
	"context"
	"encoding/json"
	"strings"

	"mcptask/internal/jobs/infer"
	"mcptask/internal/jobs/reply"
	"mcptask/internal/jobs/status"
)

// maxReceipt is the size above which a call's arguments or its reply are not searched for a job.
const maxReceipt = 16 << 10

// StartedJob reports whether a call that was not followed has plainly left a job running.
func (s *Server) StartedJob(tool string, args, result json.RawMessage) bool {
	if len(result) > maxReceipt || len(s.known) == 0 && !speaksOfWork(tool, result) {
		return false
	}
	if len(args) > maxReceipt {
		args = nil
	}
	call := infer.Call{Tool: s.findCreate(tool), Args: parseArguments(args), Reply: reply.Read(result)}
	if call.Reply.IsError || call.Tool.AsksAboutJobs() || call.IsPreview() {
		return false
	}
	k, decided := s.kindOf(call.Tool, call.Args, true)
	if decided {
		return k != nil && k.FirstPoll() == nil
	}
	if !call.HasHandle() {
		return false
	}
	plan := &Plan{server: s, create: call.Tool, pollers: s.pollersFor(call.Tool)}
	job, look, err := plan.Start(context.Background(), Created{Args: args, Reply: result})
	return err != nil || job != nil && look.Status == Working && infer.Read(call.Reply).Meaning != status.Succeeded
}

// speaksOfWork is a quick first test, so that most plain calls pay nothing for inference.
func speaksOfWork(tool string, result json.RawMessage) bool {
	text := strings.ToLower(tool + " " + string(result))
	for stem := range strings.FieldsSeq("job task run queue pending status state progress process start submit trigger async generat build deploy predict operation execution") {
		if strings.Contains(text, stem) {
			return true
		}
	}
	return false
}
