package kube

import (
	"cmp"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/web"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// What earlier calls of the event did to the kubeconfig.
const (
	noteContext   = "kube.context"
	noteNamespace = "kube.namespace"
	noteRewritten = "kube.rewritten"
)

// A choice is what a call's options say about where it acts. Empty fields defer to the kubeconfig.
type choice struct{ kubeconfig, context, cluster, server, namespace string }

// A place is where a call acts, and as whom. Its server is empty if that could not be read.
type place struct {
	context, cluster, server, namespace, user string
	local                                     bool
}

func locate(c *call.Call, given choice) place {
	standard := c.Facts.Home + "/.kube/config"
	variable, _ := c.Shell.Getenv("KUBECONFIG")
	var config kubeconfig
	if _, rewritten := c.Noted(noteRewritten); !rewritten {
		config = readConfig(c, cmp.Or(given.kubeconfig, variable, standard))
	}
	switched, _ := c.Noted(noteContext)
	found := config.locate(c, given, cmp.Or(switched, config.Current))
	if namespace, ok := c.Noted(noteNamespace); ok && given.namespace == "" {
		found.namespace = namespace
	}

	// A switch earlier in the event may fail or be skipped, and an inherited variable may not be the
	// one the command gets. Either says where the call is meant to go, but not that it stays here.
	if found.local && switched != "" {
		found.local = config.locate(c, given, config.Current).local
	}
	if inherited, _ := c.Facts.Getenv("KUBECONFIG"); found.local && given.kubeconfig == "" && variable != "" && variable == inherited {
		usual := readConfig(c, standard)
		other := usual.locate(c, given, usual.Current)
		found.local = other.local || other.server == ""
	}
	c.Alias(found.name(), found.context, found.cluster)
	return found
}

func (k *kubeconfig) locate(c *call.Call, given choice, current string) place {
	found := place{context: cmp.Or(given.context, current)}
	chosen := k.context(found.context)
	found.cluster, found.user = cmp.Or(given.cluster, chosen.Cluster), chosen.User
	found.namespace = cmp.Or(given.namespace, chosen.Namespace)
	target := k.cluster(found.cluster)
	if target.Server != "" {
		found.namespace = cmp.Or(found.namespace, "default")
	}
	target.Server = cmp.Or(given.server, target.Server)
	found.server, found.local = target.Server, target.local(c)
	return found
}

// name says which cluster this is, as briefly as it is known.
func (p place) name() string {
	if p.server != "" {
		return web.ParseURL(p.server).Place()
	}
	return cmp.Or(p.cluster, p.context, "current-context")
}

// phrase says the same for a person, such as "in namespace shop on k8s.example.com".
func (p place) phrase(namespaced bool) string {
	text := "on " + p.name()
	switch {
	case p.server == "" && (p.context == "" || !word.Known(p.context)):
		text = "on the current cluster"
	case p.server == "":
		text = "on cluster " + p.name()
	}
	if namespaced && p.namespace != "" {
		return "in namespace " + p.namespace + " " + text
	}
	return text
}

// path starts the target of whatever is in the place.
func (p place) path(namespaced bool) string {
	if namespaced && p.namespace != "" {
		return p.name() + "/" + p.namespace
	}
	return p.name()
}
