package replay

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/caveat-gate/caveat/internal/adapter/paint"
)

const barWidth = 25

// A bar shows how much of the files has been written to it.
type bar struct {
	out         io.Writer
	done, total int64
	percent     int64
}

func newBar(out io.Writer, files []string) *bar {
	if !paint.IsTerminal(out) {
		out = io.Discard
	}
	b := &bar{out: out, percent: -1}
	for _, path := range files {
		if info, err := os.Stat(path); err == nil {
			b.total += info.Size()
		}
	}
	return b
}

func (b *bar) Write(read []byte) (int, error) {
	b.done += int64(len(read))
	// A session that is still open makes its file grow.
	if percent := 100 * b.done / max(b.total, b.done, 1); percent != b.percent {
		b.percent = percent
		filled := int(percent) * barWidth / 100
		fmt.Fprintf(b.out, "\rReplaying %s%s %3d%%", strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled), percent)
	}
	return len(read), nil
}

func (b *bar) clear() { fmt.Fprint(b.out, "\r\x1b[K") }
