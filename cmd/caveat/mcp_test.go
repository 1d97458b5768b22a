package main

import "testing"

func TestAPortIsAskedNothingUnlessThePersonSaysSo(t *testing.T) {
	for _, c := range []struct {
		flags mcpFlags
		asks  bool
	}{{mcpFlags{}, true}, {mcpFlags{listen: "8931"}, false}, {mcpFlags{listen: "8931", elicit: true}, true}} {
		c.flags.URL = "http://127.0.0.1:3001/mcp"
		if err := c.flags.complete(); err != nil || c.flags.NoElicit == c.asks {
			t.Errorf("%+v: %v", c.flags, err)
		}
	}
}
