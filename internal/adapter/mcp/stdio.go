package mcp

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"time"

	"github.com/caveat-gate/caveat/internal/adapter/mcp/playwright"
	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
)

// Once the client has said all, the answers still to come are waited for: briefly before the server is
// told, since some then drop their work, and then for as long as a slow server takes to start.
const briefDrain, longDrain = time.Second, 30 * time.Second

// A pipe is a conversation with the client that started the proxy.
type pipe struct {
	*conversation
	client *wire.Writer
	server wire.Server
}

// ServeStdio relays between a client's streams and the server, until either or the context ends.
func (p *Proxy) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &pipe{conversation: p.converse(true, playwright.New(p.cwd)), client: wire.NewWriter(out)}
	s.server, err = p.Connect(func(raw []byte, unread error) { s.reply(s.fromServer(raw, unread)) })
	if err != nil {
		return err
	}
	said := make(chan error, 1)
	go func() { said <- s.read(ctx, in) }()
	select {
	case err = <-said:
		s.dropQuestions()
		s.drain(ctx, briefDrain)
		s.server.HangUp()
		s.drain(ctx, longDrain)
	case <-s.server.Done():
		err = s.server.Err()
	case <-ctx.Done():
	}
	s.server.Close()
	if ctx.Err() == nil && len(s.open(func(r *request) bool { return r.call != nil })) > 0 {
		err = s.server.Err()
	}
	for _, key := range s.open(anyRequest) {
		s.reply(s.fail(key, s.server.Err()))
	}
	p.paused.clear()
	// A status past 127 stands for a signal, which may be the proxy's own.
	if exit, ok := errors.AsType[*exec.ExitError](s.server.Err()); ok && exit.ExitCode() > 0 && exit.ExitCode() < 128 {
		return s.server.Err()
	}
	return err
}

// read takes the client's messages in order. Only a call that waits for a person is overtaken.
func (s *pipe) read(ctx context.Context, in io.Reader) error {
	lines := wire.NewReader(in, wire.MaxRequest)
	defer lines.Close()
	for {
		line, err := lines.Line()
		if errors.Is(err, io.EOF) {
			return nil
		} else if _, large := errors.AsType[wire.TooLargeError](err); err != nil && !large {
			return err
		}
		next := s.fromClient(line, err, "")
		s.take(next)
		if next.question != nil {
			go func() { s.take(s.await(ctx, next.question)) }()
		}
	}
}

func (s *pipe) take(next step) {
	s.reply(next.reply)
	if next.forward == nil {
		return
	}
	if err := s.server.Send(next.forward); err != nil {
		for _, key := range requestKeys(next.forward) {
			s.reply(s.fail(key, err))
		}
	}
}

func (s *pipe) reply(message []byte) {
	if message != nil {
		// A client that has gone also ends the input.
		_ = s.client.Write(message)
	}
}

func (s *pipe) dropQuestions() {
	s.questions.Range(func(_, q any) bool {
		q.(*question).reply(false)
		return true
	})
}

// drain lets a client that has closed its end still read its answers.
func (s *pipe) drain(ctx context.Context, most time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, most)
	defer cancel()
	for len(s.open(func(r *request) bool { return r.method != "subscriptions/listen" })) > 0 {
		select {
		case <-ctx.Done():
			return
		case <-s.server.Done():
			return
		case <-time.After(5 * time.Millisecond):
		}
	}
}
