package model

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// closed rewrites a schema in the subset that OpenAI and Anthropic can enforce: every property is required,
// there are no others, and bounds and formats are left to the caller's own validation. It returns nil
// if the schema has a map, a tuple or a value of any type, which that subset cannot say.
func closed(schema jsontext.Value) object {
	var root any
	if json.Unmarshal(schema, &root) != nil || !tighten(root) {
		return nil
	}
	return root.(object)
}

func tighten(schema any) bool {
	node, ok := schema.(object)
	properties, _ := node["properties"].(object)
	switch {
	case !ok, node["prefixItems"] != nil, node["type"] == "object" && properties == nil, node["type"] == "array" && node["items"] == nil:
		return false
	case node["type"] == nil && node["anyOf"] == nil && node["enum"] == nil && node["$ref"] == nil:
		return false
	}
	maps.DeleteFunc(node, func(keyword string, _ any) bool {
		kept := []string{"type", "properties", "items", "anyOf", "enum", "description", "$defs"}
		return keyword != "$ref" && (node["$ref"] != nil || !slices.Contains(kept, keyword))
	})
	if properties != nil {
		node["required"], node["additionalProperties"] = slices.Sorted(maps.Keys(properties)), false
	}
	definitions, _ := node["$defs"].(object)
	inner, _ := node["anyOf"].([]any)
	inner = slices.Concat(inner, slices.Collect(maps.Values(properties)), slices.Collect(maps.Values(definitions)))
	if items := node["items"]; items != nil {
		inner = append(inner, items)
	}
	return !slices.ContainsFunc(inner, func(each any) bool { return !tighten(each) })
}
