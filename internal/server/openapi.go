package server

import (
	"encoding"
	"maps"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

type object = map[string]any

// openAPI describes the routes from their table, and their bodies from the types that are sent.
func (s *Server) openAPI(*call) (any, error) {
	paths, named := object{}, schemas{}
	for i := range s.routes {
		route := &s.routes[i]
		if paths[route.path] == nil {
			paths[route.path] = object{}
		}
		paths[route.path].(object)[strings.ToLower(route.method)] = named.operation(route)
	}
	return object{
		"openapi": "3.1.0", "info": object{"title": "caveat", "version": "1"}, "servers": []object{{"url": apiRoot}}, "paths": paths,
		"security": []object{{"token": []string{}}, {"session": []string{}}},
		"components": object{"schemas": named, "securitySchemes": object{
			"token": object{"type": "http", "scheme": "bearer"},
			"session": object{
				"type": "apiKey", "in": "cookie", "name": s.cookieName("session"),
				"description": "Set by /signin. If its redirect has #proof=VALUE, send " + proofHeader + ": VALUE with all but GET.",
			},
		}},
	}, nil
}

// schemas holds the schema of each named struct.
type schemas map[string]object

func (named schemas) operation(route *route) object {
	parameters := []object{}
	for part := range strings.SplitSeq(route.path, "/") {
		if name, variable := strings.CutPrefix(strings.TrimSuffix(part, "}"), "{"); variable {
			parameters = append(parameters, object{"name": name, "in": "path", "required": true, "schema": object{"type": "string"}})
		}
	}
	for _, each := range route.params {
		parameters = append(parameters, object{"name": each.name, "in": "query", "description": each.about, "schema": object{"type": "string"}})
	}
	operation := object{
		"operationId": strings.ToLower(route.method) + strings.NewReplacer("/", "_", ".", "_", "{", "", "}", "").Replace(route.path),
		"summary":     route.summary, "parameters": parameters,
		"responses": object{
			"200":     object{"description": "Success.", "content": named.content(route.out)},
			"default": object{"description": "400, 401, 403, 404, 409, 413, 414, 429 or 503.", "content": named.content(problem{})},
		},
	}
	if route.need != anyone {
		operation["description"] = "Needs the permission to " + string(route.need) + "."
	}
	if route.in != nil {
		operation["requestBody"] = object{"content": named.content(route.in)}
	}
	return operation
}

func (named schemas) content(body any) object {
	switch body := body.(type) {
	case media:
		return object{string(body): object{"schema": object{"type": "string"}}}
	case oneOf:
		var shapes []object
		for _, shape := range body {
			shapes = append(shapes, named.of(reflect.TypeOf(shape)))
		}
		return object{"application/json": object{"schema": object{"anyOf": shapes}}}
	}
	return object{"application/json": object{"schema": named.of(reflect.TypeOf(body))}}
}

func (named schemas) of(t reflect.Type) object {
	switch {
	case t == reflect.TypeFor[jsontext.Value](), t.Kind() == reflect.Interface:
		return object{}
	case t == reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case t == reflect.TypeFor[[]byte]():
		return object{"type": "string", "contentEncoding": "base64"}
	case t.Kind() == reflect.String, t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return object{"type": "string"}
	}
	switch t.Kind() {
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Float32, reflect.Float64:
		return object{"type": "number"}
	case reflect.Pointer:
		return named.of(t.Elem())
	case reflect.Slice, reflect.Array:
		return object{"type": "array", "items": named.of(t.Elem())}
	case reflect.Map:
		return object{"type": "object", "additionalProperties": named.of(t.Elem())}
	case reflect.Struct:
		name := schemaName(t)
		if named[name] == nil {
			named[name] = object{"type": "object"} // first, since a type may hold itself
			named[name]["properties"], named[name]["required"] = named.members(t)
		}
		return object{"$ref": "#/components/schemas/" + name}
	}
	return object{"type": "integer"}
}

// schemaName makes "ReceiptPage" of Page[archive.Receipt].
func schemaName(t reflect.Type) string {
	name, item, generic := strings.Cut(t.Name(), "[")
	if generic {
		name = strings.TrimSuffix(item[strings.LastIndexByte(item, '.')+1:], "]") + name
	}
	return strings.ToUpper(name[:1]) + name[1:]
}

func (named schemas) members(t reflect.Type) (properties object, required []string) {
	properties = object{}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && name == "":
			inner, needed := named.members(field.Type)
			maps.Copy(properties, inner)
			required = append(required, needed...)
			continue
		case name == "-" || !field.IsExported():
			continue
		}
		schema := named.of(field.Type)
		if strings.Contains(options, "string") {
			schema["type"] = "string"
		}
		if about := field.Tag.Get("doc"); about != "" {
			schema["description"] = about
		}
		if properties[name] = schema; !strings.Contains(options, "omit") {
			required = append(required, name)
		}
	}
	return properties, required
}
