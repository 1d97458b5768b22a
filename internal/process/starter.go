package process

import (
	"os"
	"slices"
	"strconv"
	"strings"
)

// Starter names the process that started this one, looking past any "sh -c" between them. It is empty if that cannot be read.
func Starter() string {
	for p := range Lineage(os.Getppid()) {
		runsCommand := func(arg string) bool { return arg == "-c" || arg == "-lc" }
		if !strings.HasSuffix(p.Name, "sh") || !slices.ContainsFunc(arguments(p.ID), runsCommand) {
			return strconv.Itoa(p.ID) + "@" + p.Started
		}
	}
	return ""
}
