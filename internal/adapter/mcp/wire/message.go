// Package wire reads and carries the Model Context Protocol's JSON-RPC messages. It keeps them as raw
// JSON, so that methods and members which it does not know pass unchanged.
package wire

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// Stateless is the first revision with no handshake, in which each request describes its client.
	Stateless = "2026-07-28"
	// LastHandshake is the last revision that starts with initialize.
	LastHandshake = "2025-11-25"
)

// Members of a stateless request's _meta.
const (
	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaClient       = "io.modelcontextprotocol/clientInfo"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
)

// The methods that are more than relayed.
const (
	Initialize  = "initialize"
	Initialized = "notifications/initialized"
	Cancelled   = "notifications/cancelled"
	ListTools   = "tools/list"
	CallTool    = "tools/call"
)

// JSON-RPC's error codes.
const (
	CodeParse    = -32700
	CodeInvalid  = -32600
	CodeNoMethod = -32601
	CodeInternal = -32603
)

// A Message is a request, a notification or a response. Its values are parts of Raw.
type Message struct {
	Raw                       []byte
	Method                    string
	ID, Params, Result, Error jsontext.Value
}

// IsRequest reports whether the message awaits a response.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// Version returns the revision that a stateless request states, or "" for any other.
func (m *Message) Version() string {
	if version := Text(Get(m.Params, "_meta", MetaVersion)); version >= Stateless {
		return version
	}
	return ""
}

// Parse reads one message's envelope. With an error, it still returns what it could find.
func Parse(raw []byte) (*Message, error) {
	m := &Message{Raw: raw}
	var method, version jsontext.Value
	var fault error
	err := Members(raw, func(name string, value jsontext.Value) {
		var slot *jsontext.Value
		switch Fold(name) {
		case "jsonrpc":
			slot = &version
		case "id":
			slot = &m.ID
		case "method":
			slot = &method
		case "params":
			slot = &m.Params
		case "result":
			slot = &m.Result
		case "error":
			slot = &m.Error
		default:
			return
		}
		if *slot != nil || name != Fold(name) {
			fault = fmt.Errorf("its member %q is repeated or miscased", Fold(name))
		}
		*slot = value
	})
	if err != nil && m.ID == nil {
		m.ID = lastID(raw)
	}
	m.Method = Text(method)
	if m.Error.Kind() == 'n' {
		m.Error = nil
	}
	switch kind := m.ID.Kind(); {
	case m.ID != nil && kind != '"' && kind != '0' && kind != 'n':
		m.ID = nil
		return m, errors.New("its id is neither a string nor a number")
	case err != nil:
		return m, err
	case fault != nil:
		return m, fault
	case method != nil && m.Method == "":
		return m, errors.New("its method is not a name")
	case (method != nil) == (m.Result != nil || m.Error != nil):
		return m, errors.New("it is not one of a request, a notification and a response")
	}
	return m, nil
}

// lastID finds the id of a broken message that ends in it, as those of the TypeScript SDK do.
func lastID(raw []byte) (id jsontext.Value) {
	tail := raw[max(0, len(raw)-tailSize):]
	if at := bytes.LastIndex(tail, []byte(`"id"`)); at >= 0 {
		if object := jsontext.Value("{" + string(tail[at:])); object.IsValid() {
			return Get(object, "id")
		}
	}
	return nil
}

// Split returns the messages of a batch, which only revision 2025-03-26 allows, or else raw alone.
func Split(raw []byte) []jsontext.Value {
	if elements := Elements(raw); elements != nil {
		return elements
	}
	return []jsontext.Value{raw}
}

// Key spells an id in one way, since a peer may echo 1.0 as 1.
func Key(id jsontext.Value) string {
	if id.Kind() == '"' {
		return `"` + Text(id)
	}
	if bytes.ContainsAny(id, ".eE") {
		if number, err := strconv.ParseFloat(string(id), 64); err == nil {
			return strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	return string(id)
}

// An Object is JSON that is being written.
type Object = map[string]any

// Encode marshals a value that is known to have an encoding.
func Encode(value any) jsontext.Value {
	text, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
	return text
}

// Request returns a request, or a notification if id is nil.
func Request(id any, method string, params Object) *Message {
	m := &Message{Method: method, Params: Encode(params)}
	members := Object{"jsonrpc": "2.0", "method": method, "params": m.Params}
	if id != nil {
		m.ID = Encode(id)
		members["id"] = m.ID
	}
	m.Raw = Encode(members)
	return m
}

// Success returns a response with a result.
func Success(id jsontext.Value, result Object) []byte {
	return Encode(Object{"jsonrpc": "2.0", "id": id, "result": result})
}

// Failure returns a response with an error. The id may be nil.
func Failure(id jsontext.Value, code int, message string) []byte {
	return Encode(Object{"jsonrpc": "2.0", "id": id, "error": Object{"code": code, "message": message}})
}

// Texts returns the blocks of text in a tool's result.
func Texts(result jsontext.Value) (texts []string) {
	for _, block := range Elements(Get(result, "content")) {
		if text := Get(block, "text"); text != nil {
			texts = append(texts, Text(text))
		}
	}
	return texts
}
