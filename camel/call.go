package camel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/camel/internal/interp"
	"github.com/caveat-gate/caveat/camel/label"
	"github.com/caveat-gate/caveat/camel/policy"
)

// call is a plan's call of a tool: the gates, the tool, and then the labels on what it wrote and returned.
func (a *Agent) call(ctx context.Context, tool *bound, call *interp.Call) (interp.Value, error) {
	arguments, err := call.JSON()
	if err != nil {
		return interp.Value{}, err
	}
	data, failure, err := a.perform(ctx, tool, call, arguments)
	if err != nil {
		return interp.Value{}, err
	}
	result := decode(data)
	if !tool.readOnly() {
		if err := a.store(tool, call, result); err != nil {
			return interp.Value{}, fmt.Errorf("%s was called, but the labels of what it wrote cannot be kept: %w", tool.Name, err)
		}
	}
	switch {
	case ctx.Err() != nil:
		return interp.Value{}, context.Cause(ctx)
	case errors.Is(failure, ErrHalt):
		return interp.Value{}, fmt.Errorf("line %d: %s: %w", call.Line, tool.Name, failure)
	case failure != nil:
		return interp.Value{}, &interp.Error{Type: "ValueError", Message: failure.Error(), Label: label.Untrusted(tool.Name).Join(label.Only())}
	}
	return a.labelled(tool, data, result)
}

// perform runs a tool if it is admitted, and closes its receipt. err says that it did not run.
func (a *Agent) perform(ctx context.Context, tool *bound, call *interp.Call, arguments jsontext.Value) (data jsontext.Value, failure, err error) {
	if a.calls >= a.options.MaxCalls {
		return nil, nil, fmt.Errorf("line %d: the run has made %d calls, which is its limit; do less, or raise max_calls", call.Line, a.calls)
	}
	if err := a.options.Storage.Refresh(); err != nil {
		return nil, nil, err
	}
	ticket, err := a.admit(ctx, tool, call, arguments)
	if err != nil {
		return nil, nil, err
	}
	data, failure = tool.Call(ctx, arguments)
	switch {
	case failure == nil:
		ticket.close(action.Succeeded, data, nil)
	case ctx.Err() != nil || errors.Is(failure, ErrHalt):
		ticket.close(action.Partly, nil, failure)
	default:
		ticket.close(action.Failed, nil, failure)
	}
	if failure != nil || len(data) == 0 {
		data = jsontext.Value("null")
	}
	return data, failure, nil
}

// decode returns JSON as a policy reads it, or nil. Numbers keep their digits, so that two long ids stay two.
func decode(data jsontext.Value) (value any) {
	digits := json.UnmarshalFromFunc(func(in *jsontext.Decoder, value *any) error {
		if in.PeekKind() == '0' {
			*value = jsontext.Value(nil)
		}
		return errors.ErrUnsupported
	})
	if json.Unmarshal(data, &value, json.WithUnmarshalers(digits), jsontext.AllowInvalidUTF8(true)) != nil {
		return nil
	}
	return value
}

// store marks where a call's arguments may now be. A call that failed has no result to narrow that down.
func (a *Agent) store(tool *bound, call *interp.Call, result any) error {
	written := call.Label()
	if a.options.Strict {
		written = written.Join(call.Context)
	}
	err := a.options.Storage.Write(tool.output.Place(tool.Server, result), written)
	for _, store := range tool.output.AlsoWrites {
		err = cmp.Or(err, a.options.Storage.Write(policy.Place{Server: tool.Server, Store: store}, written))
	}
	return err
}

// labelsOf returns the label of each record in a result, and their join. An empty list counts as one record
// with no fields, since it can be private that nothing was found.
func (a *Agent) labelsOf(tool *bound, result any) (each []label.Label, joined label.Label) {
	records, isList := result.([]any)
	if !isList || len(records) == 0 {
		records = []any{result}
	}
	for _, record := range records {
		l := a.options.Policy.Label(tool.Name, tool.output, record).Join(a.options.Storage.Label(tool.output.Place(tool.Server, record)))
		each, joined = append(each, l), joined.Join(l)
	}
	return each, joined
}

// labelled returns a result as the plan gets it.
func (a *Agent) labelled(tool *bound, data jsontext.Value, result any) (interp.Value, error) {
	each, joined := a.labelsOf(tool, result)
	_, isList := result.([]any)
	labels := func(at jsontext.Pointer) label.Label {
		if !isList || strings.LastIndexByte(string(at), '/') != 0 {
			return label.Label{}
		}
		index, _ := strconv.Atoi(at.LastToken())
		return each[index]
	}
	value, err := interp.Decode(data, tool.returns, labels)
	if err != nil {
		// The call has happened, so a result that strays from its schema is still worth having.
		value, err = interp.Decode(data, nil, labels)
	}
	if !isList {
		return value.With(joined), err
	}
	// A stranger can add to a list, and so choose what comes first.
	return value.With(label.Untrusted(tool.Name)).WithExtent(joined), err
}

// policyView returns a call as a policy sees it.
func (a *Agent) policyView(ctx context.Context, tool *bound, call *interp.Call, arguments jsontext.Value) *policy.Call {
	view := &policy.Call{Tool: tool.Name, Context: call.Context}
	values, _ := decode(arguments).(map[string]any)
	for _, arg := range call.Args {
		view.Args = append(view.Args, policy.Arg{Name: arg.Name, Value: values[arg.Name], Label: arg.Value.Deep()})
	}
	type answer struct {
		result any
		label  label.Label
		err    error
	}
	answers := map[string]answer{}
	view.Lookup = func(name string, argument any) (any, label.Label, error) {
		key := name + string(encode(argument))
		known, asked := answers[key]
		if !asked {
			known.result, known.label, known.err = a.lookUp(ctx, a.tool(name), argument, call.Line)
			answers[key] = known
		}
		return known.result, known.label, known.err
	}
	return view
}

// lookUp calls a read-only tool for a policy. It has a receipt like any other call.
func (a *Agent) lookUp(ctx context.Context, tool *bound, argument any, line int) (result any, joined label.Label, err error) {
	if len(tool.params) == 0 {
		return nil, joined, errors.New("it takes no argument")
	}
	data, failure, err := a.perform(ctx, tool, &interp.Call{Line: line}, encode(map[string]any{tool.params[0].Name: argument}))
	result = decode(data)
	_, joined = a.labelsOf(tool, result)
	return result, joined, cmp.Or(err, failure)
}
