package demo

import (
	"encoding/json"
	"fmt"
)

// maxMessage bounds what a client can make the server hold.
const maxMessage = 16 << 20

const (
	codeParse             = -32700
	codeInvalidRequest    = -32600
	codeNoMethod          = -32601
	codeInvalidParams     = -32602
	codeInternal          = -32603
	codeHeaderMismatch    = -32020
	codeMissingCapability = -32021
	codeBadVersion        = -32022
)

type object = map[string]any

// incoming is a message from the client.
type incoming struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params params          `json:"params"`
	Result *approval       `json:"result"`
}

func (in *incoming) isRequest() bool { return in.Method != "" && in.ID != nil }

// params has the parameters of every method served.
type params struct {
	Name           string              `json:"name"`
	Arguments      arguments           `json:"arguments"`
	Task           *struct{}           `json:"task"`
	TaskID         string              `json:"taskId"`
	InputResponses map[string]approval `json:"inputResponses"`
	Cursor         string              `json:"cursor"`
	Level          string              `json:"level"`
	RequestID      json.RawMessage     `json:"requestId"`
	Notifications  struct {
		TaskIDs []string `json:"taskIds"`
	} `json:"notifications"`
	Meta struct {
		Version      string `json:"io.modelcontextprotocol/protocolVersion"`
		Capabilities struct {
			Extensions map[string]json.RawMessage `json:"extensions"`
		} `json:"io.modelcontextprotocol/clientCapabilities"`
	} `json:"_meta"`
}

// request is a request being served.
type request struct {
	*incoming
	session *session      // nil on modern HTTP
	send    func(message) // on the request's own stream, ahead of the response
}

// message is a message to the client.
type message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  any             `json:"params,omitempty"`
	Result  any             `json:"result,omitempty"`
	Error   *rpcError       `json:"error,omitempty"`
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data,omitempty"`
}

func errorf(code int, format string, args ...any) *rpcError {
	return &rpcError{Code: code, Message: fmt.Sprintf(format, args...)}
}

func failure(id json.RawMessage, err *rpcError) message {
	return message{JSONRPC: "2.0", ID: id, Error: err}
}

func notification(method string, params any) message {
	return message{JSONRPC: "2.0", Method: method, Params: params}
}

// decode parses a message. With an error, the id is still set if it could be read.
func decode(data []byte) (*incoming, *rpcError) {
	in := new(incoming)
	err := json.Unmarshal(data, in)
	switch {
	case err == nil:
		return in, nil
	case in.ID == nil:
		return in, errorf(codeParse, "not a JSON-RPC message: %v", err)
	default:
		return in, errorf(codeInvalidParams, "invalid parameters: %v", err)
	}
}
