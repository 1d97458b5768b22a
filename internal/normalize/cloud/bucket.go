package cloud

import (
	"path"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// bucketCopy judges a copy, a move or a sync, whose last operand is where the others go.
func bucketCopy(in *pack.Invocation) {
	operands, verb := in.Operands(), in.Words()[len(in.Words())-1]
	if verb == "get" && len(operands) == 1 {
		operands = []string{operands[0], "."}
	}
	if len(operands) < 2 {
		// The sources come from the input, or one unknown word holds them all.
		operands = []string{word.Unknown, append(slices.Clone(operands), word.Unknown)[0]}
	}
	for i := range operands {
		// To the others, a directory's trailing slash means its content.
		if operands[i] = in.Undotted(operands[i]); in.Name == "aws" || !strings.HasSuffix(operands[i], "/") && (in.Name == "gsutil" || in.Name == "gcloud") {
			in.MarkPath(&operands[i])
		}
	}
	t := transfer{
		Invocation: in, sources: operands[:len(operands)-1], dest: operands[len(operands)-1], moves: verb == "mv",
		whole: strings.HasSuffix(verb, "sync") || in.Holds("--recursive|--recurse"),
		prunes: in.Holds("--delete|--delete-removed|--delete-unmatched-destination-objects") ||
			in.Holds("--delete-destination !--delete-destination=false"),
	}
	// An unknown destination is most likely on this machine if the source is not.
	if remote(t.dest) || word.Vague(t.dest) && !strings.HasPrefix(t.dest, "/") && !slices.ContainsFunc(t.sources, remote) {
		t.upload()
	} else {
		t.download()
	}
	for _, source := range t.sources {
		switch {
		case t.moves && remote(source):
			t.record(action.Destructive, "delete", source, "deletes "+source)
		case t.moves:
			files.Delete(in.Call, source, t.whole)
		}
	}
}

type transfer struct {
	*pack.Invocation
	sources              []string
	dest                 string
	moves, whole, prunes bool
}

// remote reports whether an operand is an address or, as scp has it, HOST:PATH.
func remote(operand string) bool {
	before, _, found := strings.Cut(operand, ":")
	return found && !strings.Contains(before, "/") && before != "file"
}

func (t *transfer) record(category action.Category, operation, target, summary string, traits ...action.Trait) {
	a := t.Action()
	a.Category, a.Operation, a.Summary, a.Traits = category, operation, summary, append(a.Traits, traits...)
	a.Target, _, _ = strings.Cut(target, "?") // a signature is no part of the place
	t.Do(a)
}

func (t *transfer) upload() {
	var traits []action.Trait
	summary := "uploads " + strings.Join(t.sources, ", ") + " to " + t.dest
	if t.Holds("--acl-public, {--acl|--canned-acl|--predefined-acl}=public*|authenticated*, {--grants}=*AllUsers*") {
		traits, summary = append(traits, action.Public), summary+", where anyone can read it"
	}
	for _, source := range t.sources {
		if !remote(source) && word.From(files.Send(t.Call, source), word.Secret) {
			traits = append(traits, action.Credential)
		}
	}
	t.record(action.DataBoundary, "upload", t.dest, summary, traits...)
	if t.prunes {
		t.record(action.Destructive, "delete", t.dest, "deletes whatever else is in "+t.dest)
	}
}

func (t *transfer) download() {
	t.Observe("download")
	t.Draws(word.Network)
	if t.dest == "-" {
		return
	}
	if t.prunes {
		files.Delete(t.Call, t.dest+"/"+word.Star, true)
	}
	for _, source := range t.sources {
		name, _, _ := strings.Cut(path.Base(source), "?")
		switch {
		case !remote(source) && !word.Vague(source):
			files.Copy(t.Call, source, t.dest)
		case t.whole || strings.Contains(word.Unglob(name), "*"):
			files.MakeDir(t.Call, t.dest, word.Network)
		case strings.HasSuffix(t.dest, "/") || t.Facts.IsDir(t.Path(t.dest)):
			files.Write(t.Call, t.dest+"/"+name, files.Replace, word.Network)
		default:
			files.Write(t.Call, t.dest, files.Replace, word.Network)
		}
	}
}
