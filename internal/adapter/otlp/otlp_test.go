package otlp

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/VictoriaMetrics/easyproto"

	"github.com/caveat-gate/caveat/internal/gatetest"
)

const refundJSON = `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]},"scopeSpans":[{"spans":[
{"name":"chat","attributes":[{"key":"gen_ai.operation.name","value":{"stringValue":"chat"}}]},
{"traceId":"0A0B","spanId":"0c","name":"execute_tool create_refund","kind":2,"startTimeUnixNano":"1700000000000000000","status":{"code":2},"attributes":[
{"key":"mcp.method.name","value":{"stringValue":"tools/call"}},
{"key":"gen_ai.tool.call.arguments","value":{"kvlistValue":{"values":[{"key":"amount","value":{"intValue":"9007199254740993"}},
{"key":"tags","value":{"arrayValue":{"values":[{"boolValue":true},{"doubleValue":0.5},{"stringValue":"\""}]}}}]}}}]}]}]}]}`

func refundProtobuf() []byte {
	var m easyproto.Marshaler
	pair := func(in *easyproto.MessageMarshaler, field uint32, key string) *easyproto.MessageMarshaler {
		kv := in.AppendMessage(field)
		kv.AppendString(1, key)
		return kv.AppendMessage(2)
	}
	resourceSpans := m.MessageMarshaler().AppendMessage(1)
	scope := resourceSpans.AppendMessage(2)
	pair(scope.AppendMessage(2), 9, operationName).AppendString(1, "chat")
	s := scope.AppendMessage(2)
	s.AppendBytes(1, []byte{10, 11})
	s.AppendBytes(2, []byte{12})
	s.AppendString(5, "execute_tool create_refund")
	s.AppendInt32(6, kindServer)
	pair(s, 9, mcpMethod).AppendString(1, toolsCall)
	s.AppendFixed64(7, 1700000000000000000)
	s.AppendMessage(15).AppendInt32(3, statusError)
	members := pair(s, 9, callArguments).AppendMessage(6)
	pair(members, 1, "amount").AppendInt64(3, 9007199254740993)
	tags := pair(members, 1, "tags").AppendMessage(5)
	tags.AppendMessage(1).AppendBool(2, true)
	tags.AppendMessage(1).AppendDouble(4, 0.5)
	tags.AppendMessage(1).AppendString(1, `"`)
	// Fields may come in any order.
	pair(resourceSpans.AppendMessage(1), 1, serviceName).AppendString(1, "shop")
	return m.Marshal(nil)
}

func TestBothEncodingsSayTheSame(t *testing.T) {
	fromJSON, jsonErr := decodeJSON([]byte(refundJSON))
	fromProtobuf, protobufErr := decodeProtobuf(refundProtobuf())
	if jsonErr != nil || protobufErr != nil || !reflect.DeepEqual(fromJSON, fromProtobuf) {
		t.Fatalf("JSON: %+v, %v\nprotobuf: %+v, %v", fromJSON, jsonErr, fromProtobuf, protobufErr)
	}
	call := fromJSON.calls[0]
	got := fmt.Sprint(fromJSON.spans, len(fromJSON.calls), " ", call.Tool, " ", call.Actor, " ", call.TraceID, " ", call.Error, " ", call.Arguments)
	if want := `2 1 create_refund shop 0a0b true {"amount":9007199254740993,"tags":[true,0.5,"\""]}`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestWhichSpansAreToolCalls(t *testing.T) {
	for _, c := range []struct{ name, kind, attributes, want string }{
		{"tools/call pay", "3", "mcp.method.name=tools/call gen_ai.tool.call.arguments=[1]", "pay [1] /mcp-client"},
		{"tools/call", "2", "mcp.method.name=tools/call gen_ai.tool.name=pay gen_ai.tool.call.arguments=[1]", "pay [1] /mcp-server"},
		{"ai.toolCall", "1", "ai.toolCall.name=pay ai.toolCall.args=[1]", "pay [1] "},
		{"step", "1", "openinference.span.kind=TOOL tool.name=pay input.value=[1]", "pay [1] "},
		{"running tool", "1", "gen_ai.tool.name=pay tool_arguments=[1]", "pay [1] "},
		{"execute_tool pay", "1", "input.value=[2] gen_ai.tool.call.arguments=[1] tool_arguments=[3]", "pay [1] "},
		{"step", "1", "openinference.span.kind=LLM input.value=[1]", ""},
		{"tools/list", "3", "mcp.method.name=tools/list", ""},
	} {
		var pairs []string
		for pair := range strings.FieldsSeq(c.attributes) {
			key, value, _ := strings.Cut(pair, "=")
			pairs = append(pairs, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, key, value))
		}
		e, err := decodeJSON(fmt.Appendf(nil, `{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":%q,"kind":%s,"attributes":[%s]}]}]}]}`,
			c.name, c.kind, strings.Join(pairs, ",")))
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, call := range e.calls {
			got += fmt.Sprintf("%s %s %s", call.Tool, call.Arguments, call.Layer.Suffix())
		}
		if got != c.want {
			t.Errorf("%s with %s: got %q", c.name, c.attributes, got)
		}
	}
}

func packed(text string) string {
	var out bytes.Buffer
	packer := gzip.NewWriter(&out)
	_, _ = io.WriteString(packer, text)
	packer.Close()
	return out.String()
}

func nested(depth int) string {
	var m easyproto.Marshaler
	kv := m.MessageMarshaler().AppendMessage(1).AppendMessage(2).AppendMessage(2).AppendMessage(9)
	kv.AppendString(1, callArguments)
	for value := kv.AppendMessage(2); depth > 0; depth-- {
		value = value.AppendMessage(5).AppendMessage(1)
	}
	return string(m.Marshal(nil))
}

func TestRequests(t *testing.T) {
	handler := (&Intake{Gate: gatetest.New(t).Gate, Out: io.Discard}).Handler()
	for _, c := range []struct {
		encoding, compression, body string
		status                      int
		says                        string
	}{
		{jsonType + "; charset=utf-8", "gzip", packed(refundJSON), 200, "{}"},
		{jsonType, "", "{}", 200, "{}"},
		{protobufType, "", string(refundProtobuf()), 200, ""},
		{protobufType, "", refundJSON, 400, "protobuf"},
		{protobufType, "", nested(500), 400, "nested"},
		{jsonType, "", `{"Name":"a span of some other format"}`, 400, "no resourceSpans"},
		{jsonType, "gzip", packed(strings.Repeat(" ", maxRequest+1)), 413, "smaller batches"},
		{jsonType, "zstd", "", 415, "gzip"},
		{"text/plain", "", refundJSON, 415, "Content-Type"},
	} {
		request, response := httptest.NewRequest(http.MethodPost, "/v1/traces", strings.NewReader(c.body)), httptest.NewRecorder()
		request.Header = http.Header{"Content-Type": {c.encoding}, "Content-Encoding": {c.compression}}
		if handler.ServeHTTP(response, request); response.Code != c.status || !strings.Contains(response.Body.String(), c.says) {
			t.Errorf("%s %.40q: got %d %q", c.encoding, c.body, response.Code, response.Body)
		}
	}
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	line := strings.ReplaceAll(refundJSON, "\n", "")
	for _, text := range []string{refundJSON, "\uFEFF" + line + "\r\n\r\n", `{"resourceLogs":[]}` + "\n" + line + "\n"} {
		in := &Intake{Gate: gatetest.New(t).Gate, Out: io.Discard}
		if err := in.ReadJSON(strings.NewReader(text)); err != nil || in.calls != 1 || in.gaps != 1 {
			t.Errorf("%.30q: %d calls, %d gaps, %v", text, in.calls, in.gaps, err)
		}
	}
	in := &Intake{Gate: gatetest.New(t).Gate, Out: io.Discard}
	if err := in.ReadJSON(strings.NewReader(line + "\n" + line[:50])); err == nil || !strings.Contains(err.Error(), "export 2") || in.calls != 1 {
		t.Errorf("a file that was cut short: %d calls, %v", in.calls, err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(refundProtobuf())
	f.Add([]byte(refundJSON))
	f.Add([]byte(nested(3)))
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, decode := range []func([]byte) (*export, error){decodeProtobuf, decodeJSON} {
			if e, err := decode(input); err == nil && len(e.calls) > e.spans {
				t.Errorf("%d calls in %d spans", len(e.calls), e.spans)
			}
		}
	})
}

func BenchmarkIntake(b *testing.B) {
	in := &Intake{Gate: gatetest.New(b).Gate, Out: io.Discard}
	var file strings.Builder
	for i := range b.N {
		fmt.Fprintf(&file, `{"resourceSpans":[{"scopeSpans":[{"spans":[{"spanId":"%x","name":"execute_tool get_order","startTimeUnixNano":%d,
"attributes":[{"key":"gen_ai.tool.call.arguments","value":{"stringValue":"{\"id\":%[1]d}"}}]}]}]}]}`, i, time.Now().UnixNano())
	}
	b.ResetTimer()
	if err := in.ReadJSON(strings.NewReader(file.String())); err != nil || in.calls != b.N {
		b.Fatal(in.calls, err)
	}
}
