package mcptest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
)

// The checks in this file are made with the server's lock held. A request in the wrong
// era, or one built from a stale schema, is refused without failing the test, since a
// correct client may send it.

func (s *Server) checkHTTP(r *Request) *Error {
	if r.Header == nil || r.Body == nil {
		return nil
	}
	accept := r.Header.Get("Accept")
	if !strings.Contains(accept, "application/json") || !strings.Contains(accept, "text/event-stream") {
		return s.violation(CodeInvalidRequest, "%s: Accept is %q", r.Method, accept)
	}
	if kind := r.Header.Get("Content-Type"); !strings.HasPrefix(kind, "application/json") {
		return s.violation(CodeInvalidRequest, "%s: Content-Type is %q", r.Method, kind)
	}
	return nil
}

func (s *Server) checkModern(r *Request) *Error {
	version := digString(r.Params, "_meta", metaPrefix+"protocolVersion")
	if version != ModernVersion {
		return &Error{
			Code: CodeBadVersion, Message: "Unsupported protocol version", status: http.StatusBadRequest,
			Data: Object{"supported": []string{ModernVersion}, "requested": cmp.Or(version, LegacyVersion)},
		}
	}
	capabilities := digObject(r.Params, "_meta", metaPrefix+"clientCapabilities")
	if Dig(capabilities, "extensions", tasksExtension) == nil {
		return s.violation(CodeMissingCapability, "%s does not declare the tasks extension", r.Method)
	}
	if err := s.checkCapabilities(capabilities); err != nil {
		return err
	}
	if r.Params["task"] != nil {
		return s.violation(CodeInvalidParams, "params.task does not exist in the modern era")
	}
	if r.Header == nil {
		return nil
	}
	for name, want := range map[string]string{
		"Mcp-Protocol-Version": version,
		"Mcp-Method":           r.Method,
		"Mcp-Name":             cmp.Or(digString(r.Params, "name"), digString(r.Params, "uri"), digString(r.Params, "taskId")),
		sessionHeader:          "",
	} {
		if got := r.Header.Get(name); !headerSays(got, want) {
			return s.violation(CodeHeaderMismatch, "%s: header %s is %q, want %q", r.Method, name, got, want)
		}
	}
	return nil
}

func (s *Server) checkCapabilities(c Object) *Error {
	if Dig(c, "elicitation", "form") == nil || Dig(c, "elicitation", "url") == nil || c["sampling"] != nil || c["roots"] != nil {
		return s.violation(CodeInvalidParams, "capabilities %s: want form and URL elicitation, and no sampling or roots", Encode(c))
	}
	return nil
}

func checkParamHeaders(r *Request, tool Tool) *Error {
	if r.Header == nil {
		return nil
	}
	for property, schema := range digObject(tool.inputSchema(), "properties") {
		name, value := digString(schema, "x-mcp-header"), r.Arguments()[property]
		if name != "" && value != nil && !headerSays(r.Header.Get("Mcp-Param-"+name), fmt.Sprint(value)) {
			return &Error{Code: CodeHeaderMismatch, Message: "Header mismatch: Mcp-Param-" + name, status: http.StatusBadRequest}
		}
	}
	return nil
}

// headerSays reports whether a header carries the value, in Base64 unless it is plain ASCII.
func headerSays(header, value string) bool {
	plain := !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' })
	return plain && header == value || header == "=?base64?"+base64.StdEncoding.EncodeToString([]byte(value))+"?="
}
