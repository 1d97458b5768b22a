// Package otlp reads OpenTelemetry traces, from an exporter or from files, and shows the gate their tool calls.
package otlp

import (
	"cmp"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
)

// maxRequest is the most that one export may hold, once it is unpacked. Exporters send a few megabytes at most.
const maxRequest = 64 << 20

// The names are those of the GenAI and MCP semantic conventions, which are still in development.
const (
	executeTool = "execute_tool"
	toolsCall   = "tools/call"

	operationName  = "gen_ai.operation.name"
	toolName       = "gen_ai.tool.name"
	callID         = "gen_ai.tool.call.id"
	callArguments  = "gen_ai.tool.call.arguments"
	callResult     = "gen_ai.tool.call.result"
	agentName      = "gen_ai.agent.name"
	conversationID = "gen_ai.conversation.id"
	mcpMethod      = "mcp.method.name"
	errorType      = "error.type"
	serviceName    = "service.name"
	workingDir     = "process.working_directory"
	receiptID      = "caveat.receipt"

	// The AI SDK and OpenInference have their own marks of a tool's span.
	aiToolName    = "ai.toolCall.name"
	inferenceKind = "openinference.span.kind"
)

// The codes of a span that failed, and of one that serves a request.
const statusError, kindServer = 2, 2

// A span is what caveat needs of one, from either encoding.
type span struct {
	traceID, spanID, name string
	start, end            uint64
	failed, serves        bool
	attributes            attributes
}

// attributes have their values as JSON, which is how a tool's arguments are judged.
type attributes map[string]jsontext.Value

// slot returns the name under which to keep an attribute, or "", which spares the work on prompts and the like.
// The conventions' own name wins over a framework's.
func (a attributes) slot(key string) string {
	switch key {
	case operationName, toolName, callID, callArguments, callResult, agentName, conversationID, mcpMethod, errorType,
		serviceName, workingDir, receiptID, aiToolName, inferenceKind:
		return key
	case "tool.name":
		key = toolName
	case "ai.toolCall.id":
		key = callID
	case "ai.toolCall.args", "input.value", "tool_arguments":
		key = callArguments
	case "ai.toolCall.result", "output.value", "tool_response":
		key = callResult
	default:
		return ""
	}
	if a[key] != nil {
		return ""
	}
	return key
}

func (a attributes) text(key string) string {
	text, _ := jsontext.AppendUnquote(nil, a[key]) // what is no string is no name
	return string(text)
}

// An export is the tool calls in one request, and how many spans it had.
type export struct {
	calls []caveat.Span
	spans int
}

func (e *export) add(resource attributes, s *span) {
	e.spans++
	tool, isCall := s.tool()
	if !isCall {
		return
	}
	either := func(key string) string { return cmp.Or(s.attributes.text(key), resource.text(key)) }
	call := caveat.Span{
		Event: caveat.Event{
			Runtime: action.RuntimeTrace, Adapter: "otlp", Tool: tool,
			ID: s.attributes.text(callID), Session: either(conversationID), Actor: cmp.Or(either(agentName), resource.text(serviceName)),
			Cwd: either(workingDir), Arguments: arguments(s.attributes), Output: s.attributes[callResult],
		},
		TraceID: s.traceID, SpanID: s.spanID, Layer: s.layer(), Start: moment(s.start), End: moment(s.end), Receipt: s.attributes.text(receiptID),
	}
	if s.failed || s.attributes.text(errorType) != "" {
		call.Error = jsontext.Value("true")
	}
	e.calls = append(e.calls, call)
}

// tool returns the name of the tool, and whether the span is a call to one.
func (s *span) tool() (string, bool) {
	a := s.attributes
	named, spelt := strings.CutPrefix(s.name, executeTool+" ")
	name, operation := cmp.Or(a.text(toolName), a.text(aiToolName), strings.TrimPrefix(named, toolsCall+" ")), a.text(operationName)
	// Pydantic AI names the tool and no operation.
	marked := spelt || a[aiToolName] != nil || a.text(inferenceKind) == "TOOL" || s.name == "running tool" && a[toolName] != nil
	return name, operation == executeTool || a.text(mcpMethod) == toolsCall || operation == "" && marked
}

func (s *span) layer() caveat.Layer {
	switch {
	case s.attributes[mcpMethod] == nil:
		return caveat.Framework
	case s.serves:
		return caveat.MCPServer
	}
	return caveat.MCPClient
}

// arguments come as a map, or as JSON in a string. A string that an exporter has cut short tells nothing sure.
func arguments(a attributes) jsontext.Value {
	value := a[callArguments]
	if value.Kind() == '"' {
		value = jsontext.Value(a.text(callArguments))
	}
	if !value.IsValid(jsontext.AllowDuplicateNames(true)) {
		return nil
	}
	return value
}

func moment(unixNano uint64) time.Time {
	if unixNano == 0 {
		return time.Time{}
	}
	return time.Unix(0, int64(unixNano))
}
