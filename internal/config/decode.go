package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Decode reads TOML into a struct, and refuses a name that the struct lacks. Each error gives the file and the line.
func Decode(path, text string, into any) error {
	err := toml.NewDecoder(strings.NewReader(strings.TrimPrefix(text, "\uFEFF"))).DisallowUnknownFields().Decode(into)
	if missing, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := missing.Errors[0].Position()
		key := missing.Errors[0].Key()
		return fmt.Errorf("%s:%d: %w", path, line, Unknown("setting", key[len(key)-1], keysOf(reflect.TypeOf(into), key[0], len(key) == 1)))
	}
	if invalid, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := invalid.Position()
		cause := strings.TrimPrefix(invalid.Error(), "toml: ")
		if key := invalid.Key(); len(key) > 0 && strings.HasSuffix(cause, "[]string") {
			cause = key[len(key)-1] + ` must be a list, such as ["one", "another"]`
		}
		return fmt.Errorf("%s:%d: %s", path, line, cause)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// keysOf returns the names in a type's TOML: those at the top, or those at any depth in a table, or in all if table is "".
func keysOf(t reflect.Type, table string, top bool) (keys []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return keysOf(t.Elem(), table, top)
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			key := field.Tag.Get("toml")
			if key != "" && (top || table == "") {
				keys = append(keys, key)
			}
			if !top && (key == table || table == "") {
				keys = append(keys, keysOf(field.Type, "", false)...)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
