package demo

import "net/http"

// This file answers in the shapes of Sume's own server (sumelabs/cli at 3ef41cb).

// jobWords are a job's status in the two vocabularies that Sume's replies use.
type jobWords struct{ queue, own string }

func wordsFor(s state) jobWords {
	switch {
	case s.status == inputRequired:
		return jobWords{"IN_QUEUE", "queued"}
	case s.status == working:
		return jobWords{"IN_PROGRESS", "processing"}
	case s.status == cancelled:
		return jobWords{"CANCELED", "canceled"}
	case s.status == failed, s.refused():
		return jobWords{"FAILED", "failed"}
	}
	return jobWords{"COMPLETED", "completed"}
}

func succeeded(s state) bool { return s.status == completed && !s.refused() }

func job(t *task, s state) object {
	fields := object{"id": t.id, "status": wordsFor(s).own, "created_at": timestamp(t.created), "error": nil}
	switch {
	case s.status == failed:
		fields["error"] = object{"code": "job_failed", "message": s.message}
	case s.refused():
		fields["error"] = object{"code": "not_approved", "message": "not approved"}
	}
	return fields
}

func jobStatus(t *task, s state) object {
	words := wordsFor(s)
	return object{
		"job_id":                  t.id,
		"status":                  words.queue,
		"sume_status":             words.own,
		"terminal":                s.ended(),
		"result_ready":            succeeded(s),
		"next_poll_after_seconds": pollInterval.Seconds(),
		"job":                     job(t, s),
	}
}

func jobResult(t *task, s state) *toolResult {
	if !succeeded(s) {
		return jobError("job_not_completed", "no result: the job is "+wordsFor(s).own, http.StatusConflict)
	}
	data := withAgentNote(object{"data": object{"job_id": t.id, "status": wordsFor(s).queue, "result": s.result.StructuredContent}})
	media := s.result.Content[1:]
	if len(media) == 0 {
		return jsonText(data)
	}
	// On stdio there is nowhere to host an artifact, so it travels in the reply.
	reply := structured(data)
	reply.Content = append(reply.Content, media...)
	return reply
}

func jobReply(data object) *toolResult { return jsonText(withAgentNote(object{"data": data})) }

func withAgentNote(reply object) object {
	reply["agent"] = object{"safe": true, "next_steps": []string{"Call jobs_wait until terminal is true, and then jobs_result."}}
	return reply
}

// jobError has the HTTP status of the API behind the tool, or none for a status of 0.
func jobError(code, message string, status int) *toolResult {
	fields := object{"code": code, "message": message}
	if status != 0 {
		fields["status"] = status
	}
	return jsonText(withAgentNote(object{"error": fields})).asError()
}
