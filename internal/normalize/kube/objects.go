package kube

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// maxActions bounds the actions of one call. Below it each object has its own, so that a denial
// follows the object into a longer list.
const maxActions = 64

// changeObjects judges a kubectl verb that changes the objects it names, or those in its manifests.
// The rule's say is the start of a question, such as "deletes".
func changeObjects(in *pack.Invocation) {
	where := settle(in, true)
	named, rest := objects(in.Operands())
	in.Parsed.Operands = slices.Concat(in.Words(), named, rest)
	for group := range slices.Chunk(named, 1+len(named)/maxActions) {
		kinds, object := kindsOf(group), strings.Join(group, " ")
		change(in, where, object, describe(in, object), kinds, !clusterWide(kinds[0]))
	}

	for _, option := range in.Parsed.Options {
		if (option.Name == "--filename" || option.Name == "--kustomize") && len(option.Values) == 1 {
			in.MarkPath(&option.Values[0])
		}
	}
	read := manifests{c: in.Call}
	sources := in.Parsed.Values("--filename")
	for _, list := range sources {
		for name := range strings.SplitSeq(list, ",") {
			read.source(name, in.Parsed.On("--recursive"))
		}
	}
	for _, dir := range in.Parsed.Values("--kustomize") {
		read.kustomization(in.Path(dir))
	}
	for _, path := range in.Parsed.Values("--patch-file") {
		read.file(path)
	}
	if sources = in.Parsed.Values("--filename", "--kustomize", "--raw"); len(sources) > 0 || len(named) == 0 {
		shown := cmp.Or(strings.Join(sources, ", "), "-")
		if shown == "-" {
			shown = "its input"
		}
		for i, source := range sources {
			if source != "-" && !strings.Contains(source, ":") && !in.Parsed.Has("--raw") {
				sources[i] = files.Show(in.Call, source)
			}
		}
		change(in, where, strings.Join(sources, ","), "the objects in "+shown, read.kinds, true)
	}
	in.Done()
}

// describe says which objects a kind without a name stands for.
func describe(in *pack.Invocation, object string) string {
	switch selectors := in.Parsed.Values("--selector", "--field-selector"); {
	case strings.Contains(object, "/"):
		return object
	case len(selectors) > 0:
		return "the " + object + " that match " + strings.Join(selectors, ", ")
	case in.Parsed.On("--all"):
		return "all " + object
	}
	return object
}

func change(in *pack.Invocation, where place, object, shown string, kinds []string, namespaced bool) {
	a := in.Action()
	if in.Parsed.On("--all-namespaces") {
		namespaced, shown = false, shown+" in every namespace"
	}
	a.Target = where.path(namespaced) + "/" + object
	a.Summary += " " + shown + " " + where.phrase(namespaced)
	relabelled := slices.ContainsFunc(in.Operands(), func(operand string) bool { return strings.HasPrefix(operand, "pod-security.") })
	if !where.local && (relabelled || a.Operation == "delete" && slices.ContainsFunc(kinds, guards)) {
		a.Traits = append(a.Traits, action.WeakensControl)
	}
	in.Do(a)
	if slices.ContainsFunc(kinds, grantsAccess) {
		a.Category, a.Traits, a.Summary = action.IdentityAuthority, slices.Clone(a.Traits), "changes who has access to the cluster"
		in.Do(a)
	}
}

// createObject judges "kubectl create KIND NAME", which can put local files into the cluster.
func createObject(in *pack.Invocation) {
	where := settle(in, !clusterWide(plural(in.Operands()[0])))
	for _, option := range in.Parsed.Options {
		if (option.Name == "--cert" || option.Name == "--key") && len(option.Values) == 1 {
			in.MarkPath(&option.Values[0])
		}
	}
	for _, list := range in.Parsed.Values("--from-file", "--from-env-file", "--cert", "--key") {
		for source := range strings.SplitSeq(list, ",") {
			if path := source[strings.IndexByte(source, '=')+1:]; where.local {
				files.Bind(in.Call, path)
			} else {
				files.Send(in.Call, path)
			}
		}
	}
}

// buildKustomization binds what "kustomize build" reads, so that an approval to apply its output covers that.
func buildKustomization(in *pack.Invocation) {
	read := manifests{c: in.Call}
	read.kustomization(in.Path(append(in.With, ".")[0]))
}

// getObjects holds a "kubectl get" that prints the values of secrets, and not just their names.
func getObjects(in *pack.Invocation) {
	format, _ := in.Parsed.Value("--output")
	template, _ := in.Parsed.Value("--template")
	raw, _ := in.Parsed.Value("--raw")
	if in.Words()[0] == "apply" {
		format = "yaml"
	}
	named, rest := objects(in.Operands())
	secrets := slices.Contains(kindsOf(named), "secrets") && reveals(format+template)
	if !secrets && !strings.Contains(raw, "/secrets") {
		return
	}
	where := settle(in, !in.Parsed.On("--all-namespaces"))
	in.Parsed.Operands = slices.Concat(in.Words(), named, rest)
	if where.local {
		return
	}
	object := cmp.Or(strings.Join(named, ","), raw)
	in.Do(action.Action{
		Category: action.SecretAccess, System: "kubernetes", Operation: "read_secret", Target: in.Var("place") + "/" + object,
		Traits: []action.Trait{action.Credential}, Summary: "prints the values of " + object + " " + in.Var("where"),
	})
	in.Draws(word.Secret)
	in.Done()
}

// reveals reports whether an output format could print a secret's values. A template that names
// only harmless fields cannot. Annotations are not harmless, since apply copies the values there.
func reveals(format string) bool {
	kind, template, _ := strings.Cut(strings.TrimPrefix(format, "="), "=")
	switch kind {
	case "", "name", "wide":
		return false
	case "jsonpath", "custom-columns":
		for _, harmless := range [...]string{
			".metadata.namespace", ".metadata.name", ".metadata.creationTimestamp", ".metadata.labels", ".type", "range .items[*]",
		} {
			template = strings.ReplaceAll(template, ".items[*]"+harmless, "field")
			template = strings.ReplaceAll(template, harmless, "field")
		}
		return !word.Known(template) || strings.ContainsAny(template, ".[@$*") || strings.Contains(template, "data") ||
			strings.Contains(template, "items") || strings.Contains(template, "{}")
	}
	return true
}
