package cloud

import (
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// switchDefault is given a variable and its new value, such as "project prod". It tells the
// event's later calls, whose questions would otherwise name the default that is still on disk.
func switchDefault(in *pack.Invocation) {
	if len(in.With) > 0 {
		in.Note(defaultNote(in, in.With[0]), append(in.With[1:], word.Unknown)[0])
	}
}

func followSwitch(in *pack.Invocation, variable string) {
	if value, switched := in.Noted(defaultNote(in, variable)); switched && !in.Parsed.Has("--"+variable) {
		in.Set(variable, value)
	}
}

func defaultNote(in *pack.Invocation, variable string) string {
	return "default " + in.Name + " " + variable
}

// azure reads the options, and sets the variable subscription to the one in use if none is given.
func azure(in *pack.Invocation) {
	readOptions(in)
	followSwitch(in, "subscription")
	if in.Var("subscription") != "" || in.Host != nil {
		return
	}
	dir, moved := in.Shell.Getenv("AZURE_CONFIG_DIR")
	if !moved {
		dir = in.Facts.Home + "/.azure"
	}
	var profile struct {
		Subscriptions []struct {
			ID        string `json:"id"`
			IsDefault bool   `json:"isDefault"`
		} `json:"subscriptions"`
	}
	text, err := in.Facts.Read(in.Path(dir) + "/azureProfile.json")
	if err != nil || json.Unmarshal([]byte(strings.TrimPrefix(text, "\uFEFF")), &profile) != nil {
		return // az, too, then has no subscription
	}
	for _, each := range profile.Subscriptions {
		if each.IsDefault {
			in.Set("subscription", each.ID)
		}
	}
}
