package otlp

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"

	"github.com/VictoriaMetrics/easyproto"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	protobufType = "application/x-protobuf"
	jsonType     = "application/json"
	// atOnce bounds the exports that are in memory. The others wait.
	atOnce = 4
)

// Handler speaks OTLP over HTTP.
func (in *Intake) Handler() http.Handler {
	turns := make(chan struct{}, atOnce)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/traces", func(w http.ResponseWriter, r *http.Request) {
		turns <- struct{}{}
		defer func() { <-turns }()
		encoding, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
		status, err := in.receive(w, r, encoding)
		respond(w, encoding, status, err)
	})
	return mux
}

func (in *Intake) receive(w http.ResponseWriter, r *http.Request, encoding string) (status int, err error) {
	decode := decodeJSON
	if encoding == protobufType {
		decode = decodeProtobuf
	} else if encoding != jsonType {
		return http.StatusUnsupportedMediaType, errors.New("the Content-Type must be " + protobufType + " or " + jsonType)
	}
	body := http.MaxBytesReader(w, r.Body, maxRequest)
	switch r.Header.Get("Content-Encoding") {
	case "", "identity":
	case "gzip":
		if body, err = gzip.NewReader(body); err != nil {
			return http.StatusBadRequest, err
		}
	default:
		return http.StatusUnsupportedMediaType, errors.New("the only compression that caveat reads is gzip")
	}
	request, err := io.ReadAll(http.MaxBytesReader(w, body, maxRequest))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge, errTooLarge
	}
	if err != nil {
		return http.StatusBadRequest, err
	}
	e, err := decode(request)
	if err != nil {
		return http.StatusBadRequest, err
	}
	if err := in.take(e); err != nil {
		// An exporter tries this again, and what was recorded counts once.
		return http.StatusServiceUnavailable, err
	}
	return http.StatusOK, nil
}

var errTooLarge = fmt.Errorf("an export may be at most %d MiB; send smaller batches", maxRequest>>20)

// respond writes an empty response or, for an error, a google.rpc.Status, encoded as the request was.
func respond(w http.ResponseWriter, encoding string, status int, err error) {
	var answer struct {
		Message string `json:"message,omitzero"`
	}
	var message easyproto.Marshaler
	if err != nil {
		answer.Message = err.Error()
		message.MessageMarshaler().AppendString(2, answer.Message)
	}
	body := message.Marshal(nil)
	if encoding != protobufType {
		encoding = jsonType
		body, _ = json.Marshal(answer, jsontext.AllowInvalidUTF8(true))
	}
	w.Header().Set("Content-Type", encoding)
	w.WriteHeader(status)
	_, _ = w.Write(body)
}
