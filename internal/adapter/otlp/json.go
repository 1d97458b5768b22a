package otlp

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
)

type jsonRequest struct {
	ResourceSpans []struct {
		Resource struct {
			Attributes []keyValue `json:"attributes"`
		} `json:"resource"`
		ScopeSpans []struct {
			Spans []jsonSpan `json:"spans"`
		} `json:"scopeSpans"`
	} `json:"resourceSpans"`
}

type jsonSpan struct {
	TraceID    string     `json:"traceId"`
	SpanID     string     `json:"spanId"`
	Name       string     `json:"name"`
	Kind       any        `json:"kind"`
	Start      integer    `json:"startTimeUnixNano"`
	End        integer    `json:"endTimeUnixNano"`
	Attributes []keyValue `json:"attributes"`
	Status     struct {
		Code any `json:"code"`
	} `json:"status"`
}

// errNoTraces is for JSON that holds something else, which must not pass for a trace without tool calls.
var errNoTraces = errors.New("it has no resourceSpans, so it is not a trace export in OTLP's JSON encoding")

func decodeJSON(text []byte) (*export, error) {
	var request jsonRequest
	// Ignoring case also accepts the snake_case names that protobuf's own JSON allows.
	if err := json.Unmarshal(text, &request, json.MatchCaseInsensitiveNames(true)); err != nil {
		return nil, fmt.Errorf("it is not a trace export in OTLP's JSON encoding: %w", err)
	}
	if request.ResourceSpans == nil && bytes.ContainsRune(text, ':') {
		return nil, errNoTraces
	}
	e := new(export)
	for _, resourceSpans := range request.ResourceSpans {
		resource := attributesOf(resourceSpans.Resource.Attributes)
		for _, scopeSpans := range resourceSpans.ScopeSpans {
			for _, s := range scopeSpans.Spans {
				e.add(resource, &span{
					traceID: strings.ToLower(s.TraceID), spanID: strings.ToLower(s.SpanID), name: s.Name, start: uint64(s.Start), end: uint64(s.End),
					failed: s.Status.Code == float64(statusError) || s.Status.Code == "STATUS_CODE_ERROR", attributes: attributesOf(s.Attributes),
					serves: s.Kind == float64(kindServer) || s.Kind == "SPAN_KIND_SERVER",
				})
			}
		}
	}
	return e, nil
}

func attributesOf(pairs []keyValue) attributes {
	found := attributes{}
	for _, each := range pairs {
		if key := found.slot(each.Key); key != "" {
			found[key] = each.Value.appendJSON(nil)
		}
	}
	return found
}
