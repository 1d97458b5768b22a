package receipt

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"iter"
)

// BundleSchema is the version of the bundle format.
const BundleSchema = "caveat.bundle/1"

const (
	headerPrefix = `{"schema":"` + BundleSchema + `","key":"`
	sealPrefix   = `{"size":`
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

// WriteBundle writes a log's key, its receipts, and a seal which signs that they end at the checkpoint.
func WriteBundle(output io.Writer, receipts Lines, end Checkpoint, signer Signer) error {
	// A bufio.Writer keeps its first error for Flush.
	buffer := bufio.NewWriterSize(output, 64<<10)
	fmt.Fprintln(buffer, header(signer.Public()))
	var count int64
	for line, err := range receipts {
		if err != nil {
			return &Error{Line: count + 1, Err: err}
		}
		count++
		fmt.Fprintf(buffer, "%s\n", line)
	}
	if count != end.Size {
		return fmt.Errorf("the log has %d receipts, but %d were written to it", count, end.Size)
	}
	fmt.Fprintln(buffer, seal(end, signer.Sign(sealed(end))))
	return buffer.Flush()
}

func header(key []byte) string { return fmt.Sprintf(headerPrefix+`%x"}`, key) }

func parseHeader(line []byte) (ed25519.PublicKey, error) {
	text := fields(line)
	text.until(headerPrefix)
	key := text.hex(ed25519.PublicKeySize, `"`)
	switch string(line) {
	case header(key):
		return key, nil
	case header(key) + "\r":
		return nil, errors.New("its line endings were changed to CRLF; copy the bundle byte for byte")
	}
	return nil, errors.New("it is not the first line of a " + BundleSchema + " bundle")
}

// sealed is what a seal signs. No leaf looks like it, so a receipt's signature cannot seal a cut bundle.
func sealed(end Checkpoint) []byte {
	return fmt.Appendf(nil, `{"root":"%s","schema":"`+BundleSchema+`","size":%d}`, end.Root, end.Size)
}

func seal(end Checkpoint, signature []byte) string {
	return fmt.Sprintf(sealPrefix+`%d,"root":"%s","signature":"%x"}`, end.Size, end.Root, signature)
}

func checkSeal(line []byte, end Checkpoint, key ed25519.PublicKey) error {
	text := fields(line)
	text.until(`"signature":"`)
	signature := text.hex(ed25519.SignatureSize, `"`)
	if string(line) != seal(end, signature) {
		return fmt.Errorf("the seal is not for the %d receipts before it, so it was changed or receipts were removed", end.Size)
	}
	if !ed25519.Verify(key, sealed(end), signature) {
		return errors.New("the seal's signature does not match the log's key")
	}
	return nil
}
