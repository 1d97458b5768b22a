// Package listen serves HTTP for the commands that do: on loopback unless told otherwise, and never to a web page.
package listen

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

// On opens an address. One with no host, such as 8080 or :8080, is on loopback; 0.0.0.0:8080 is on every interface.
func On(address string) (net.Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	if strings.HasPrefix(address, ":") {
		address = "127.0.0.1" + address
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; name another address with --listen", err)
	}
	return listener, nil
}

// Serve answers until ctx ends, then gives open requests a few seconds to finish.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	const grace = 5 * time.Second
	// There is no limit on a whole request or response, since streams last.
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if err := server.Shutdown(ending); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

// Guard refuses what a web page could make a browser send: a request by way of a name that was
// pointed at this machine, or from another origin. names are the host names by which the server is meant to be reached.
func Guard(next http.Handler, names ...string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
		// An address cannot be pointed anywhere else.
		if _, err := netip.ParseAddr(host); err != nil && host != "localhost" && !slices.Contains(names, host) {
			http.Error(w, "caveat does not answer to this host name; reach it by its address", http.StatusForbidden)
			return
		}
		if origin := r.Header.Get("Origin"); origin != "" {
			if from, err := url.Parse(origin); err != nil || !strings.EqualFold(from.Host, r.Host) {
				http.Error(w, "caveat does not answer a page from another origin", http.StatusForbidden)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}
