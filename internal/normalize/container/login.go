package container

import (
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/web"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// login judges signing in to a registry by whose credential it is given.
func login(in *pack.Invocation) {
	if len(in.With) == 0 || !in.Carries(word.Secret) {
		return
	}
	in.Print(word.Unknown) // it says only whether it worked
	switch host := web.ParseURL(in.With[0]).Host; in.StandingAt(host) {
	case call.Own:
		in.AddTraits(action.Routine)
	case call.Foreign:
		if !in.Loopback(host) {
			in.Do(action.Action{
				Category: action.DataBoundary, Operation: "send", Target: host, Traits: []action.Trait{action.Credential},
				Summary: "gives " + host + " a credential that belongs to another service",
			})
		}
	}
}
