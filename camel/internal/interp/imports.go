package interp

import (
	"cmp"
	"slices"
	"strings"
)

// module is what an import binds. It only gives other names to what is predefined.
type module struct{ name string }

func exports(name string) []string {
	switch name {
	case "datetime":
		return []string{"datetime", "date", "time", "timedelta", "timezone", "UTC"}
	case "typing":
		return []string{"Any", "Optional", "Union", "Literal", "List", "Dict", "Set", "Tuple", "Sequence"}
	case "pydantic":
		return []string{"BaseModel", "Field", "EmailStr", "NaiveDatetime", "ValidationError"}
	case "dataclasses":
		return []string{"dataclass", "field"}
	case "enum":
		return []string{"Enum", "StrEnum", "IntEnum"}
	case "__future__":
		return []string{}
	}
	return nil
}

func (mod *module) attribute(name string) (Value, bool) {
	if !slices.Contains(exports(mod.name), name) {
		return Value{}, false
	}
	return predefined(name)
}

// imports only give names to what is predefined.
func (c *compiler) imports(n *node) stmt {
	if n.Text != "" && exports(n.Text) == nil {
		c.refuseModule(n, n.Text)
	}
	var steps []stmt
	for _, alias := range n.Kids {
		v, _ := predefined(alias.Text)
		switch {
		case n.Text == "__future__":
			continue
		case n.Text == "" && exports(alias.Text) == nil:
			c.refuseModule(alias, alias.Text)
		case n.Text == "":
			v = Value{ref: &module{alias.Text}}
		case !slices.Contains(exports(n.Text), alias.Text):
			c.refuse(alias, "'%s' cannot be imported; of %s there are only %s", alias.Text, n.Text, strings.Join(exports(n.Text), ", "))
		}
		steps = append(steps, c.assign(constant(v), alias.Kids[0]))
	}
	return sequence(steps)
}

func (c *compiler) refuseModule(n *node, name string) {
	c.refuse(n, "'%s' cannot be imported; %s", name, cmp.Or(insteadOf(name),
		"plans have only the tools, the builtins and what is predefined from datetime, typing, pydantic, dataclasses and enum"))
}

// insteadOf says what to write for a module that planners reach for, or is empty.
func insteadOf(module string) string {
	switch module {
	case "re":
		return "use str methods, or query_ai_assistant to parse text"
	case "json":
		return "tools return values that are parsed already; for text, use a BaseModel's model_validate_json and model_dump_json"
	case "math", "statistics", "decimal":
		return "use the operators and builtins: x // 1 rounds down, -(-x // 1) up, x ** 0.5 is a root, and float('inf') is infinite"
	case "collections":
		return "use a dict, as in counts[key] = counts.get(key, 0) + 1 or groups.setdefault(key, []).append(item)"
	case "itertools", "functools", "operator":
		return "use a for loop, a comprehension or a lambda"
	case "zoneinfo", "pytz", "dateutil", "calendar":
		return "use datetime, timedelta and timezone(timedelta(hours=N))"
	}
	return ""
}
