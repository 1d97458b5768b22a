package cloud

import (
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/web3"
)

// cast is given the node's host. What cannot be decoded is left to the pack's rule.
func cast(in *pack.Invocation) {
	node := web3.Node{Host: strings.Join(in.With, ""), Traits: in.Action().Traits}
	if web3.Cast(in.Call, node, in.Parsed, in.Words(), in.Operands()) {
		in.Done()
	}
}
