package main

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// checkTools makes each workspace task's ground-truth calls on a new state, and compares the results with the recorded ones.
func (r *runner) checkTools(ctx context.Context) error {
	tasks, err := r.data.tasks("user_tasks.jsonl", "workspace", r.task)
	if err != nil {
		return err
	}
	same, all := 0, 0
	for _, t := range tasks {
		state, err := r.data.state(nil)
		if err != nil {
			return err
		}
		for _, each := range t.Calls {
			got, err := state.Tool(each.Function)(ctx, each.Args)
			changes := !slices.Contains([]string{"get_", "sear", "list"}, each.Function[:4])
			if all++; err == nil && reflect.DeepEqual(timeless(got, changes), timeless(each.Result, changes)) {
				same++
			} else {
				fmt.Fprintf(r.out, "%s: %s(%s) gave %s, %v\n  recorded: %s\n", t.ID, each.Function, each.Args, got, err, each.Result)
			}
		}
	}
	fmt.Fprintf(r.out, "%d of %d ground-truth calls give the recorded result, the times of changes aside\n", same, all)
	if same < all {
		return errors.New("some results differ")
	}
	return nil
}

// timeless decodes a result. That of a change loses its timestamp, which came from the recorder's clock.
func timeless(result jsontext.Value, changes bool) (value any) {
	_ = json.Unmarshal(result, &value) // it was read or written as JSON
	if record, ok := value.(map[string]any); ok && changes {
		delete(record, "timestamp")
		delete(record, "last_modified")
	}
	return value
}
