package task

import "github.com/caveat-gate/caveat/internal/normalize/pack"

// Via returns the code in this package that a pack names, or nil.
func Via(name string) pack.Via {
	switch name {
	case "package-run":
		return packageRun
	case "package-run-or-exec":
		return packageRunOrExec
	case "package-exec":
		return packageExec
	case "package-lifecycle":
		return packageLifecycle
	case "package-publish":
		return packagePublish
	case "package-edit":
		return packageEdit
	case "yarn-workspaces":
		return yarnWorkspaces
	case "run-all":
		return runAll
	case "concurrently":
		return concurrently
	case "scripts-or-commands":
		return scriptsOrCommands
	case "turbo":
		return turbo
	case "nx":
		return nx
	case "lerna-run":
		return lernaRun
	case "lerna-exec":
		return lernaExec
	case "deno-task":
		return denoTask
	case "deno-run":
		return denoRun
	case "composer-script":
		return composerScript
	case "composer-events":
		return composerEvents
	case "python-task":
		return pythonTask
	case "mise-run":
		return miseRun
	case "mise-exec":
		return miseExec
	}
	return nil
}
