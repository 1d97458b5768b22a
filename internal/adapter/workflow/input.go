package workflow

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"
	"mvdan.cc/sh/v3/syntax"
)

const (
	// unseen spells input that the gate cannot read.
	unseen = " <&3"
	// patience is how long a pipe may stay silent before it counts as one that a runner has merely left open.
	patience = 2 * time.Second
	// maxText is the most input that is judged as text. More is bound by its digest.
	maxText = 256 << 10
	// maxInput keeps an endless stream from filling the disk.
	maxInput = 256 << 20
)

// An input is what a step reads. It is part of the act, since a shell or a database client would run it.
type input struct {
	file *os.File
	// redirect spells it for the gate.
	redirect string
}

func standardInput() input {
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&fs.ModeCharDevice != 0 {
		return input{file: os.Stdin}
	}
	if path, err := filepath.EvalSymlinks("/proc/self/fd/0"); err == nil {
		if quoted, err := syntax.Quote(path, syntax.LangBash); err == nil {
			return input{os.Stdin, " < " + quoted}
		}
	}
	return input{os.Stdin, unseen}
}

// readAhead reads a pipe to its end, so that an approval is bound to what it held. One that stays silent is passed on
// as it is, and the question then says that its content is unknown.
func readAhead(pipe *os.File, patience time.Duration) (input, error) {
	if silent(pipe, patience) {
		return input{pipe, unseen}, nil
	}
	kept, err := os.CreateTemp("", "caveat-input")
	if err != nil {
		return input{}, err
	}
	sum := sha256.New()
	if err := os.Remove(kept.Name()); err != nil {
		return input{}, err
	}
	size, err := io.Copy(io.MultiWriter(kept, sum), io.LimitReader(pipe, maxInput+1))
	if err != nil {
		return input{}, err
	}
	if size > maxInput {
		return input{}, fmt.Errorf("it is over %d MiB or has no end, so no approval can be bound to it; give it as a file", maxInput>>20)
	}
	text := make([]byte, min(size, maxText))
	if _, err := kept.ReadAt(text, 0); err != nil {
		return input{}, err
	}
	_, err = kept.Seek(0, io.SeekStart)
	if size == 0 {
		return input{file: kept}, err
	}
	// A here-string ends in a line break of its own, so a second descriptor carries the exact digest.
	redirect := unseen
	if quoted, unquotable := syntax.Quote(string(bytes.TrimSuffix(text, []byte("\n"))), syntax.LangBash); size <= maxText && utf8.Valid(text) && unquotable == nil {
		redirect = " <<< " + quoted
	}
	return input{kept, fmt.Sprintf("%s 4<<< %x", redirect, sum.Sum(nil))}, err
}

func silent(pipe *os.File, patience time.Duration) bool {
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(pipe.Fd()), Events: unix.POLLIN}}, int(patience.Milliseconds()))
		if !errors.Is(err, unix.EINTR) {
			return ready == 0
		}
	}
}
