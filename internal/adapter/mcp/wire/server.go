package wire

import "net/http"

// A Server is a connection to an MCP server.
type Server interface {
	// Send passes on a message, and keeps none of it. A fault that comes later arrives as an error response.
	Send(*Message) error
	// HangUp says that nothing more will be sent. Answers may still come.
	HangUp()
	// Done is closed once the server can say nothing more. Err then says why.
	Done() <-chan struct{}
	Err() error
	// Close ends the connection, and waits until nothing more is received.
	Close()
}

// A Receiver takes what a server says, or the start of a message with why the rest was not read.
// It must clone what it keeps, and may be called from several goroutines at once.
type Receiver func(raw []byte, err error)

// An Address says where a server is: a command that speaks on its standard input and output, or a Streamable HTTP URL.
type Address struct {
	Command []string
	// Env is the command's environment. Nil means our own.
	Env []string
	URL string
	// Header is added to each HTTP request.
	Header http.Header
}

// Connect starts the server's command, or prepares to reach its URL.
func (a Address) Connect(receive Receiver) (Server, error) {
	if len(a.Command) > 0 {
		return start(a.Command, a.Env, receive)
	}
	return dial(a, receive)
}
