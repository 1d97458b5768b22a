package model

import (
	"testing"

	"github.com/go-json-experiment/json"
)

func TestAClosedSchemaKeepsTheOrderOfFields(t *testing.T) {
	const want = `{"additionalProperties":false,"properties":{"reasons":{"type":"string"},"answer":{"$ref":"#/$defs/A"}},"required":["reasons","answer"],"type":"object"}`
	got, err := json.Marshal(closed([]byte(`{"type":"object","properties":{"reasons":{"type":"string","default":""},"answer":{"$ref":"#/$defs/A","description":"d"}}}`)))
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
