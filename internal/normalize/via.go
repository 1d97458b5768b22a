package normalize

import (
	"github.com/caveat-gate/caveat/internal/normalize/cloud"
	"github.com/caveat-gate/caveat/internal/normalize/container"
	"github.com/caveat-gate/caveat/internal/normalize/database"
	"github.com/caveat-gate/caveat/internal/normalize/everyday"
	"github.com/caveat-gate/caveat/internal/normalize/forge"
	"github.com/caveat-gate/caveat/internal/normalize/kube"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/runner"
	"github.com/caveat-gate/caveat/internal/normalize/sysadmin"
	"github.com/caveat-gate/caveat/internal/normalize/task"
	"github.com/caveat-gate/caveat/internal/normalize/transfer"
)

// NewLibrary returns the packs in userDir and the built-in ones, with the Go code that they name.
func NewLibrary(userDir string) *pack.Library {
	library := pack.NewLibrary(userDir)
	library.Coded = func(name string) bool { return coded(name) != nil }
	library.Via = via
	return library
}

// via returns the Go code that a pack names with "via" or "prepare", or nil.
func via(name string) pack.Via {
	for _, lookUp := range [...]func(string) pack.Via{database.Via, transfer.Via, task.Via, runner.Via, container.Via, everyday.Via, kube.Via, cloud.Via, forge.Via, sysadmin.Via} {
		if found := lookUp(name); found != nil {
			return found
		}
	}
	return nil
}
