package receipt

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
)

// Lines yields lines without their newlines, each valid until the next, and stops after an error.
type Lines = iter.Seq2[[]byte, error]

// ErrTorn says that the input ends inside a line.
var ErrTorn = errors.New("it is cut off before its end")

// ReadLines splits its input into lines of at most [MaxLine] bytes.
func ReadLines(input io.Reader) Lines {
	return func(yield func([]byte, error) bool) {
		scanner := bufio.NewScanner(input)
		scanner.Buffer(nil, MaxLine)
		scanner.Split(splitLine)
		for scanner.Scan() {
			if !yield(scanner.Bytes(), nil) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(nil, errTooLong)
		} else if err != nil {
			yield(nil, err)
		}
	}
}

// splitLine differs from bufio.ScanLines in keeping a carriage return and needing a newline.
func splitLine(data []byte, atEOF bool) (int, []byte, error) {
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		return end + 1, data[:end], nil
	}
	if atEOF && len(data) > 0 {
		return 0, nil, ErrTorn
	}
	return 0, nil, nil
}
