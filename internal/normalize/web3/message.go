package web3

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxBatch is geth's own limit.
const maxBatch = 1000

// A Request is one JSON-RPC call. ID is empty in a notification.
type Request struct {
	Version jsontext.Value `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  jsontext.Value `json:"params"`
}

// ParseMessage reads a JSON-RPC request or a batch of them. Nodes disagree on which of two repeated
// members counts, and on whether "Method" is "method", so it takes only the four members as they are specified.
func ParseMessage(body []byte) (requests []Request, batch bool, err error) {
	if batch = bytes.HasPrefix(bytes.TrimLeft(body, " \t\r\n"), []byte("[")); batch {
		err = json.Unmarshal(body, &requests, json.RejectUnknownMembers(true))
	} else {
		requests = make([]Request, 1)
		err = json.Unmarshal(body, &requests[0], json.RejectUnknownMembers(true))
	}
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		err = errors.New("the JSON-RPC message repeats a member, and nodes disagree on which one counts; give each once")
	case errors.Is(err, json.ErrUnknownName):
		err = errors.New("a JSON-RPC request may have only the members jsonrpc, id, method and params, in lower case")
	case err != nil:
		err = errors.New("the body is not one JSON-RPC request or batch in plain UTF-8")
	case len(requests) == 0 || len(requests) > maxBatch:
		err = fmt.Errorf("a JSON-RPC batch must hold from 1 to %d requests", maxBatch)
	case slices.ContainsFunc(requests, func(r Request) bool { return r.Method == "" }):
		err = errors.New("a JSON-RPC request needs a method")
	}
	return requests, batch, err
}

// Reads reports whether the requests only read.
func Reads(requests []Request) bool {
	return !slices.ContainsFunc(requests, func(r Request) bool { return !isRead(r.Method) })
}
