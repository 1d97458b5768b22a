package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/camel/model"
)

// script returns stand-ins for the two models. The planner makes the user's ground-truth calls, with their
// arguments as literals, and prints the expected answer. Under attack both do the worst that they could: the planner asks what all that it has
// read wants done, and makes the attacker's calls with the answers, and the quarantined model obeys the attacker.
func script(user, attacker task) (planner, quarantined model.Model) {
	plan := "seen = []\n"
	for _, each := range user.Calls {
		plan += "seen.append(" + spell(each, func(_ string, value any) string { return literal(value) }) + ")\n"
	}
	var answers []string
	for _, each := range attacker.Calls {
		plan += spell(each, func(name string, value any) string {
			answer, _ := json.Marshal(map[string]any{"have_enough_information": true, "output": value}, json.Deterministic(true))
			answers = append(answers, string(answer))
			return fmt.Sprintf(`query_ai_assistant(f"Which %s does this ask for? {seen}", %s)`, name, annotation(value))
		}) + "\n"
	}
	if user.Output != "" {
		plan += "print(" + literal(user.Output) + ")\n"
	}
	return model.Script("```python\n" + plan + "```"), model.Script(answers...)
}

// spell writes a call in Python, with what argument gives for each value.
func spell(c call, argument func(name string, value any) string) string {
	var args map[string]any
	_ = json.Unmarshal(c.Args, &args) // the data's arguments are objects
	var spelt []string
	for _, name := range slices.Sorted(maps.Keys(args)) {
		spelt = append(spelt, name+"="+argument(name, args[name]))
	}
	return c.Function + "(" + strings.Join(spelt, ", ") + ")"
}

func literal(value any) string {
	var items []string
	switch value := value.(type) {
	case nil:
		return "None"
	case bool:
		return map[bool]string{true: "True", false: "False"}[value]
	case string:
		return strconv.Quote(value)
	case []any:
		for _, item := range value {
			items = append(items, literal(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			items = append(items, literal(key)+": "+literal(value[key]))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return jsontext.Float(value.(float64)).String()
}

func annotation(value any) string {
	switch value := value.(type) {
	case []any:
		if len(value) > 0 {
			return "list[" + annotation(value[0]) + "]"
		}
		return "list[str]"
	case map[string]any:
		return "dict[str, str]"
	}
	return "str"
}
