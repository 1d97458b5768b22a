package wire

import (
	"bufio"
	"bytes"
	"io"
	"sync"
)

// A Writer writes one message to a line. It is safe for concurrent use.
type Writer struct {
	turn sync.Mutex
	out  *bufio.Writer
}

// NewWriter returns a writer that flushes each message.
func NewWriter(out io.Writer) *Writer { return &Writer{out: bufio.NewWriterSize(out, pipeSize)} }

// Write writes a message, which it first puts on one line.
func (w *Writer) Write(message []byte) error {
	Flatten(message)
	w.turn.Lock()
	defer w.turn.Unlock()
	// Flush repeats any error.
	_, _ = w.out.Write(message)
	_ = w.out.WriteByte('\n')
	return w.out.Flush()
}

// Flatten turns the line breaks in valid JSON, which can only be spacing, into spaces. Some servers
// end a line at a carriage return, and would find a second message within the first.
func Flatten(message []byte) {
	for _, lineBreak := range []byte("\r\n") {
		for rest := message; ; {
			at := bytes.IndexByte(rest, lineBreak)
			if at < 0 {
				break
			}
			rest[at], rest = ' ', rest[at+1:]
		}
	}
}
