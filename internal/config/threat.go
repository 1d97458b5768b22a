package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/caveat-gate/caveat/threat"
)

// maxWeight keeps a score far from overflow.
const maxWeight = 1000

// Threat is the [threat] table. What it does not set is empty.
type Threat struct {
	Mode  threat.Mode
	Scale *threat.Scale
}

func threatSettings(value any) (t Threat, err error) {
	table, ok := value.(map[string]any)
	if !ok {
		return t, errors.New(`threat must be a table: write [threat], and under it mode = "collect" or the like`)
	}
	scale := threat.Default()
	// The scale comes before the settings that adjust it.
	for _, name := range slices.Sorted(maps.Keys(table)) {
		var word string
		switch value := table[name]; name {
		case "mode":
			word, err = choice("threat.mode", value, []string{string(threat.Enforce), string(threat.Collect), string(threat.Off)})
			t.Mode = threat.Mode(word)
		case "scale":
			if word, err = choice("threat.scale", value, []string{"measured", "3/2/1"}); word == "3/2/1" {
				scale = threat.Preset()
			}
		case "suspicious", "compromised", "weights":
		default:
			err = Unknown("threat setting", name, []string{"mode", "scale", "suspicious", "compromised", "weights"})
		}
		if err != nil {
			return Threat{}, err
		}
	}
	t.Scale = &scale
	return t, adjust(&scale, table)
}

func adjust(scale *threat.Scale, table map[string]any) (err error) {
	if scale.Suspicious, err = number("threat.suspicious", table["suspicious"], scale.Suspicious, 1); err != nil {
		return err
	}
	if scale.Compromised, err = number("threat.compromised", table["compromised"], scale.Compromised, 1); err != nil {
		return err
	}
	if scale.Compromised < scale.Suspicious {
		return fmt.Errorf("threat.compromised is %d, and must be at least threat.suspicious, which is %d", scale.Compromised, scale.Suspicious)
	}
	weights, ok := table["weights"].(map[string]any)
	if !ok && table["weights"] != nil {
		return errors.New("threat.weights must be a table: weights = { policy_denied = 2 }")
	}
	var known []string
	for _, kind := range slices.Sorted(maps.Keys(scale.Weights)) {
		known = append(known, string(kind))
	}
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		if !slices.Contains(known, name) {
			return Unknown("signal", name, known)
		}
		if scale.Weights[threat.Kind(name)], err = number("threat.weights."+name, weights[name], 0, 0); err != nil {
			return err
		}
	}
	return nil
}

func number(name string, value any, unset, least int) (int, error) {
	if value == nil {
		return unset, nil
	}
	if n, ok := value.(int64); ok && int64(least) <= n && n <= maxWeight {
		return int(n), nil
	}
	return unset, fmt.Errorf("%s must be a whole number from %d to %d", name, least, maxWeight)
}
