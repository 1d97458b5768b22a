package codex

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/internal/adapter/host"
	"github.com/caveat-gate/caveat/internal/adapter/jsonedit"
)

// pending names each hook that the person has not trusted as it now is. Codex skips those without a word.
func pending(w host.Wiring, place host.Place) []string {
	var said []string
	// What cannot be read is reported among the switches.
	c, _ := load(filepath.Join(w.Host.ConfigDir(place.Home), "config.toml"))
	for _, event := range events {
		entry := host.Entries{Entry: host.Blocking}.Find(w, event)
		if entry == nil {
			continue
		}
		_, name := c.groups(event)
		switch state := c.Hooks.State[fmt.Sprintf("%s:%s:%d:%d", w.Settings, name, entry.Parent.Parent.Index(), entry.Index())]; {
		case state.Enabled != nil && !*state.Enabled:
			said = append(said, "the "+event.Name+" hook is disabled; start codex and enable it under /hooks")
		case state.Hash == "":
			said = append(said, "the "+event.Name+" hook is not trusted yet, so Codex skips it; start codex and trust it under /hooks")
		case state.Hash != trustedHash(event, name, entry):
			said = append(said, "the "+event.Name+" hook has changed or moved since it was trusted, so Codex skips it; start codex and trust it again under /hooks")
		}
	}
	return said
}

// trustedHash returns what Codex stores when a person trusts an entry: a digest of it, with its defaults, alone in its group.
func trustedHash(event host.Event, name string, entry *jsonedit.Node) string {
	// The entry is known to be current, so it is a valid object of strings and small numbers.
	hook := map[string]any{"async": false}
	_ = json.Unmarshal(entry.Raw(), &hook)
	identity := map[string]any{"event_name": name, "hooks": []any{hook}}
	if matcher := entry.Parent.Parent.Get("matcher"); matcher.Kind() == '"' && event.Moment != host.Prompt {
		identity["matcher"] = matcher.Text()
	}
	text, _ := json.Marshal(identity)
	_ = (*jsontext.Value)(&text).Canonicalize()
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}
