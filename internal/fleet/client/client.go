// Package client is an enrolled machine's side of the conversation with its server.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/fleet"
	"github.com/caveat-gate/caveat/internal/keys"
)

// The client's files in the enrolment's folder. The token's has the name that the gate keeps agents from reading.
const (
	tokenFile       = keys.FileName
	authoritiesFile = "ca.pem"
)

const (
	// claimTime leaves a hook time to judge and to answer within its own deadline.
	claimTime = 2 * time.Second
	shipTime  = 2 * time.Minute
)

// A Client is the [fleet.Server] of one state directory.
type Client struct {
	dir string

	mutex sync.Mutex
	// known keeps connections open for a long-lived gate.
	known *connection
}

// New returns the client of a state directory, and touches nothing.
func New(dir string) *Client { return &Client{dir: dir} }

// Connect is [New] as a gate's options take it.
func Connect(dir string) fleet.Server { return New(dir) }

func (c *Client) path(name string) string { return filepath.Join(c.dir, fleet.Dir, name) }

// Claim implements [fleet.Server].
func (c *Client) Claim(e *fleet.Enrolment, claim fleet.Claim) (ruling fleet.Ruling, err error) {
	to, err := c.connect(e)
	if err != nil {
		return ruling, err
	}
	body, _ := json.Marshal(claim) // it is digests and a number
	if err := to.post(context.Background(), claimTime, "claim", body, &ruling); err != nil {
		return fleet.Ruling{}, err
	}
	return ruling, fleet.Install(c.dir, ruling.Policy)
}

type connection struct {
	url, token string
	transport  *http.Transport
}

func (c *Client) connect(e *fleet.Enrolment) (*connection, error) {
	token, err := os.ReadFile(c.path(tokenFile))
	if err != nil || e.URL == "" {
		return nil, errors.New("this machine's enrolment is damaged; run `caveat unenrol`, and enrol again")
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.known == nil || c.known.url != e.URL || c.known.token != string(token) {
		authorities, _ := os.ReadFile(c.path(authoritiesFile))
		c.known, err = dial(e, string(token), authorities)
	}
	return c.known, err
}

func dial(e *fleet.Enrolment, token string, authorities []byte) (*connection, error) {
	transport := &http.Transport{IdleConnTimeout: time.Minute}
	if e.Proxy != "" {
		transport.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(e.Proxy) }
	}
	if len(authorities) > 0 {
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, errors.New("the file of authorities holds no PEM certificate")
		}
	}
	return &connection{e.URL, token, transport}, nil
}

// A refusal is an answer that asking again will not change.
type refusal struct{ error }

// post uses the transport alone, which follows no redirect with the token.
func (c *connection) post(ctx context.Context, patience time.Duration, route string, body []byte, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+"/api/v1/machine/"+route, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("%s cannot be reached (%w)", c.url, err)
	}
	defer response.Body.Close()
	content := io.LimitReader(response.Body, 2*fleet.MaxPolicy)
	status := response.StatusCode
	if status == http.StatusOK {
		if err := json.UnmarshalRead(content, answer); err != nil {
			return fmt.Errorf("%s did not answer as a caveat server does (%.100w)", c.url, err)
		}
		return nil
	}
	var problem struct {
		Error string `json:"error"`
	}
	_ = json.UnmarshalRead(content, &problem) // a proxy's page has none
	switch {
	case status == http.StatusUnauthorized:
		problem.Error = "this machine's token is unknown or revoked; ask an administrator for a new one"
	case status == http.StatusForbidden && problem.Error != "":
		problem.Error += "; a machine's token comes from `caveat admin add NAME`"
	}
	err = fmt.Errorf("%s answered %d: %.300s", c.url, status, action.Printable(cmp.Or(problem.Error, strings.ToLower(http.StatusText(status)))))
	if status < 500 && status != http.StatusTooManyRequests {
		return refusal{err}
	}
	return err
}
