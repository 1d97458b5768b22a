package server

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/internal/adapter/stream"
)

// check holds the answer back until the store has kept the receipt.
func (s *Server) check(c *call) (any, error) {
	event, err := c.body()
	if err != nil {
		return nil, err
	}
	var answer bytes.Buffer
	err = s.Store.WithGate(c.Context(), c.who.Credential, func(gate *caveat.Gate) error {
		return stream.CheckOne(gate, "api", event, &answer)
	})
	return jsontext.Value(answer.Bytes()), err
}
