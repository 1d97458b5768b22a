package wire

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// grace is how long a server has to end when its input closes, and again when it is told to.
const grace = 2 * time.Second

// A process is a server that speaks on its standard input and output. Its standard error is ours.
type process struct {
	cmd   *exec.Cmd
	stdin io.Closer
	lines *Writer
	done  chan struct{}
	err   error
}

func start(command, env []string, receive Receiver) (Server, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = env
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	// Wait would close a StdoutPipe with the last answers still in it.
	stdout, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd.Stdout, cmd.Stderr = theirs, os.Stderr
	if err := cmd.Start(); err != nil {
		stdout.Close()
		return nil, fmt.Errorf("starting the MCP server: %w; check its command", err)
	}
	p := &process{cmd: cmd, stdin: stdin, lines: NewWriter(stdin), done: make(chan struct{})}
	go p.run(stdout, receive)
	return p, nil
}

func (p *process) run(stdout *os.File, receive Receiver) {
	defer close(p.done)
	defer stdout.Close()
	out := &remains{File: stdout, exited: make(chan struct{})}
	go func() {
		p.err = fmt.Errorf("the MCP server ended (%w)", cmp.Or(p.cmd.Wait(), errors.New("exit status 0")))
		close(out.exited)
		out.hurry()
	}()
	lines := NewReader(out, MaxResponse)
	defer lines.Close()
	for {
		line, err := lines.Line()
		if _, large := errors.AsType[TooLargeError](err); err != nil && !large {
			break
		}
		receive(line, err)
	}
	p.stop(out.exited)
}

// remains reads what a server wrote. Once it has exited, a child of its own that holds the pipe open is not waited for.
type remains struct {
	*os.File
	exited chan struct{}
}

func (r *remains) hurry() { _ = r.SetReadDeadline(time.Now().Add(grace / 8)) }

func (r *remains) Read(p []byte) (int, error) {
	select {
	case <-r.exited:
		r.hurry()
	default:
	}
	return r.File.Read(p)
}

// stop asks ever more firmly, as the protocol says to. A signal fails only if the server has ended.
func (p *process) stop(ended <-chan struct{}) {
	p.stdin.Close()
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-ended:
			return
		case <-time.After(grace):
			_ = p.cmd.Process.Signal(signal)
		}
	}
	<-ended
}

func (p *process) Send(m *Message) error {
	if p.lines.Write(m.Raw) != nil {
		return errors.New("the MCP server has stopped reading")
	}
	return nil
}

func (p *process) HangUp() { p.stdin.Close() }

func (p *process) Done() <-chan struct{} { return p.done }

func (p *process) Err() error { return p.err }

func (p *process) Close() { p.stop(p.done) }
