package process

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func find(id int) (Process, bool) {
	stat := read(id, "stat")
	// The name is in brackets, and may hold brackets and spaces itself.
	start, end := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	// These are fields 4 and 22 of proc_pid_stat(5), counted from the one after the name.
	const parentAt, startedAt = 1, 19
	fields := strings.Fields(stat[end+1:])
	if start < 0 || end < start || len(fields) <= startedAt {
		return Process{}, false
	}
	parent, err := strconv.Atoi(fields[parentAt])
	return Process{ID: id, Parent: parent, Started: fields[startedAt], Name: stat[start+1 : end]}, err == nil
}

func arguments(id int) []string { return strings.Split(read(id, "cmdline"), "\x00") }

// read returns nothing for a process that has ended.
func read(id int, file string) string {
	content, _ := os.ReadFile("/proc/" + strconv.Itoa(id) + "/" + file)
	return string(content)
}

// Seclude keeps the user's other processes from reading this one's memory and environment, or attaching to it.
func Seclude() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
