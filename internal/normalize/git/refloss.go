package git

import (
	"errors"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

// moveRef judges pointing a ref at another commit or, with "", deleting it. Also names refs that go with it.
func (g *run) moveRef(name, to string, also ...string) {
	from := g.ref(name)
	operation, phrase := "move_ref", "moves "+shortName(name)
	if to == "" {
		operation, phrase = "delete_ref", "deletes "+shortName(name)
	}
	target := g.place().store + "#" + name
	dropped, err := g.dropped(name, from, to, also)
	switch {
	case g.scratchStore() || err == nil && dropped == "":
		g.edit()
	case err != nil:
		g.doubt(operation, target, phrase+", with any commits that only it holds,", err)
	default:
		g.Bind("git "+name, from)
		g.Bind("git "+name+" after", to)
		g.destroy(operation, target, phrase+" in "+g.where()+", dropping "+dropped+" that no other branch, tag or remote holds")
	}
	g.setRef(name, to, fallible)
}

// dropped describes the commits that only the ref holds, or returns "".
func (g *run) dropped(name, from, to string, also []string) (string, error) {
	switch {
	case g.place().repo == nil:
		return "", errNoRepository
	case !word.Literal(name):
		return "", errors.New("its name is only known when it runs")
	case g.Late():
		return "", gitrepo.ErrTooMany
	case from == "" || from == to:
		return "", g.place().repo.RefsErr()
	}
	kept, err := g.kept(append([]string{name}, also...)...)
	if err != nil || slices.Contains(kept, from) {
		return "", err
	}
	if word.From(from, committed) {
		return "new commits", nil
	}
	if !word.From(to, word.Unknown) {
		kept = append(kept, to)
	}
	ids, err := g.place().repo.Exclusive(existing(from), existing(strings.Join(kept, word.Unknown)))
	if len(ids) == 0 {
		return "", err
	}
	return count(len(ids), "commit"), err
}

// deleteRefs judges deleting refs by force. One that cannot be found might still be there when the call runs.
func (g *run) deleteRefs(names []string) {
	for _, name := range names {
		if g.place().repo != nil && g.ref(name) == "" && word.Literal(name) && !g.scratchStore() &&
			!slices.Contains(g.collected(g.place().store, "refs"), name) {
			g.doubt("delete_ref", g.place().store+"#"+name, "deletes "+shortName(name)+", with any commits that only it holds,", errNotFound("that name"))
		} else {
			g.moveRef(name, "", names...)
		}
	}
}
