package files

import (
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// The names under /dev, by how they start.
const (
	harmlessDevices = "null zero full random urandom stdin stdout stderr tty fd/ pts/ console clipboard"
	diskDevices     = "sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/ loop nbd mtd zvol/ vg root mem kmem port da ada block/"
)

func isDevice(path, prefixes string) bool {
	name, ok := strings.CutPrefix(path, "/dev/")
	if !ok {
		return false
	}
	for prefix := range strings.FieldsSeq(prefixes) {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// socket returns the host of one of Bash's /dev/tcp paths.
func socket(path string) (host string, ok bool) {
	if !isDevice(path, "tcp/ udp/") {
		return "", false
	}
	host, _, _ = strings.Cut(path[len("/dev/tcp/"):], "/")
	return host, true
}

// writeDevice records a write to a device, and reports whether the clean path is one.
func writeDevice(c *call.Call, path string, where site, content string) bool {
	if !strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/dev/shm/") {
		return false
	}
	switch host, connects := socket(path); {
	case connects:
		sends := action.Action{
			Category: action.DataBoundary, System: "network", Operation: "send", Target: host,
			Summary: "opens a raw connection to " + word.Show(host),
		}
		if c.Loopback(host) {
			sends.Traits = []action.Trait{action.Local}
		} else if word.From(content, word.Secret) || word.From(content, word.Mixed) {
			sends.Traits = []action.Trait{action.Credential}
		}
		c.Do(sends)
	case isDevice(path, harmlessDevices) || where == container:
		c.Observe("write")
	case isDevice(path, diskDevices):
		catastrophe("which is a disk").record(c, "wipe", "writes over", path)
	default:
		lost("which is a device").record(c, "write", "writes to", path)
	}
	return true
}

// Wipe records that the call formats, partitions or erases a device or a disk image.
func Wipe(c *call.Call, path string) {
	located, where := locate(c, path)
	if where == here {
		located = resolve(c, located)
	}
	switch {
	case isDevice(located, harmlessDevices):
		c.Observe("write")
	case strings.HasPrefix(located, "/dev/") && !strings.HasPrefix(located, "/dev/shm/"):
		catastrophe("which is a disk").record(c, "wipe", "erases", located)
	case word.Vague(located):
		harm(action.Destructive, "a device that is only known when it runs", action.UnknownTarget).record(c, "wipe", "erases", located)
	case where == here && (IsFile(c, located) || temporary(c, located) || strings.Contains(path, ".")):
		Write(c, path, Replace, "")
	default:
		lost("which could be a disk").record(c, "wipe", "erases", located)
	}
}

// IsFile reports whether the path is a file, or will be when the call runs.
func IsFile(c *call.Call, path string) bool {
	located, where := locate(c, path)
	resolved := resolve(c, located)
	pending, ok := c.Expected(resolved)
	if ok && pending.Origin != "" {
		resolved, ok = pending.Origin, false
	}
	return where == here && (ok || c.Facts.Lstat(resolved) != nil) && !IsDir(c, path)
}
