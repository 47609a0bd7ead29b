package mcptest

import "sync/atomic"

// Handler answers a request in place of the server. [Request.Serve], [Request.Drop]
// and [Request.Stall] are handlers too.
type Handler func(*Request)

// Drop cuts the connection, or kills the stdio server, before the request has any effect.
func Drop(r *Request) { r.Drop() }

// Stall never answers.
func Stall(r *Request) { r.Stall() }

// Script gives each request to the next of the handlers, and then serves as usual.
func Script(handlers ...Handler) Handler {
	var seen atomic.Int64
	return func(r *Request) {
		if i := int(seen.Add(1)) - 1; i < len(handlers) {
			handlers[i](r)
			return
		}
		r.Serve()
	}
}

// First gives the first n requests to h, and then serves as usual.
func First(n int, h Handler) Handler {
	handlers := make([]Handler, n)
	for i := range handlers {
		handlers[i] = h
	}
	return Script(handlers...)
}

// AfterActing lets the request have its effect, then runs h in place of the answer.
func AfterActing(h Handler) Handler {
	return func(r *Request) {
		_, _ = r.Act()
		h(r)
	}
}

// Status answers with a raw HTTP response. The header is pairs of names and values.
func Status(status int, body string, header ...string) Handler {
	return func(r *Request) { r.HTTP(status, body, header...) }
}

// Reply answers with a result.
func Reply(result Object) Handler {
	return func(r *Request) { r.Respond(result, nil) }
}

// Refuse answers with a JSON-RPC error.
func Refuse(code int, message string) Handler {
	return func(r *Request) { r.Respond(nil, &Error{Code: code, Message: message}) }
}

// Edit serves the request, changing any result before it is sent.
func Edit(change func(result Object)) Handler {
	return func(r *Request) {
		result, err := r.Act()
		if result != nil {
			change(result)
		}
		r.Respond(result, err)
	}
}
