// Package stream answers events that arrive as JSON Lines, one answer to a line.
package stream

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/adapter/lines"
)

// MaxEvent is the longest line that is judged. It leaves room for any file that a model can write.
const MaxEvent = 16 << 20

// Explain answers every event and records nothing. Events that arrive together share one view
// of the disk, and their answers leave together.
func Explain(gate *caveat.Gate, in io.Reader, out io.Writer) error {
	s := open(in, out)
	judge := gate.Explain
	for {
		if !s.in.Ready() {
			if err := s.out.Flush(); err != nil {
				return err
			}
			judge = gate.Explain
		}
		if _, err := s.answerNext(judge); err != nil {
			return unlessEOF(err)
		}
	}
}

// Check answers every event for real, each as soon as it is judged. It reports whether all
// of them may proceed.
func Check(gate *caveat.Gate, in io.Reader, out io.Writer) (bool, error) {
	s := open(in, out)
	all := true
	for {
		proceeds, err := s.answerNext(gate.Check)
		if err == nil {
			err = s.out.Flush()
		}
		if err != nil {
			return all, unlessEOF(err)
		}
		all = all && proceeds
	}
}

type stream struct {
	in      *lines.Reader
	out     *bufio.Writer
	encoder *jsontext.Encoder
}

func open(in io.Reader, out io.Writer) *stream {
	buffered := bufio.NewWriterSize(out, 64<<10)
	return &stream{in: lines.NewReader(in, MaxEvent), out: buffered, encoder: newEncoder(buffered)}
}

// answerNext answers one line. Its errors are those of input and output, never the line's own.
func (s *stream) answerNext(judge func(caveat.Event) caveat.Verdict) (proceeds bool, err error) {
	var event caveat.Event
	line, fault := s.in.Next()
	switch {
	case fault == nil:
		event, fault = decode(line)
	case errors.Is(fault, lines.ErrTooLong):
		fault = fmt.Errorf("the event is longer than the limit of %d MiB", MaxEvent>>20)
	default:
		return false, fault
	}
	event.Adapter = "check"
	verdict := judge(event)
	if fault != nil {
		verdict.Decision, verdict.Reason, verdict.Err = action.Block, fault.Error(), fault
	}
	if verdict.Err == nil && (event.Kind == action.KindPrompt || event.Kind == action.KindResult) {
		return true, json.MarshalEncode(s.encoder, acknowledge(&verdict))
	}
	return verdict.Decision.Proceeds(), json.MarshalEncode(s.encoder, answerOf(&verdict))
}

func decode(line []byte) (caveat.Event, error) {
	if !bytes.HasPrefix(bytes.TrimLeft(line, " \t"), []byte("{")) {
		return caveat.Event{}, errors.New("the line is not an event: write one JSON object on each line")
	}
	var event caveat.Event
	if err := json.Unmarshal(line, &event); err != nil {
		return caveat.Event{}, fmt.Errorf("the line is not an event: %w", err)
	}
	return event, nil
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
