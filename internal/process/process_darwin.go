package process

import (
	"encoding/binary"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func find(id int) (Process, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", id)
	if err != nil {
		return Process{}, false
	}
	return Process{
		ID: id, Parent: int(info.Eproc.Ppid),
		Started: strconv.FormatInt(info.Proc.P_starttime.Nano(), 10), Name: unix.ByteSliceToString(info.Proc.P_comm[:]),
	}, true
}

// arguments reads a count, the executable's path, padding, and then the arguments and the environment.
func arguments(id int) []string {
	const countSize = 4
	raw, err := unix.SysctlRaw("kern.procargs2", id)
	if err != nil || len(raw) < countSize {
		return nil
	}
	_, rest, _ := strings.Cut(string(raw[countSize:]), "\x00")
	all := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return all[:min(len(all), int(binary.NativeEndian.Uint32(raw)))]
}

// Seclude keeps the user's other processes from attaching to this one.
func Seclude() error { return unix.PtraceDenyAttach() }
