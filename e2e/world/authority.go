//go:build e2e

package world

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// Authority serves openssl ts, with a certificate under the project's root.pem and not its other.pem, for as long as it is up.
func (w *World) Authority(up *atomic.Bool) string {
	key := []string{"req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"}
	w.Run("openssl", append(key, "-subj", "/CN=Test root", "-keyout", "root.key", "-out", "root.pem")...)
	w.Run("openssl", append(key, "-subj", "/CN=Other root", "-keyout", "other.key", "-out", "other.pem")...)
	w.Run("openssl", append(key, "-subj", "/CN=Test authority", "-keyout", "tsa.key", "-out", "tsa.pem", "-CA", "root.pem", "-CAkey", "root.key",
		"-addext", "extendedKeyUsage=critical,timeStamping", "-addext", "basicConstraints=CA:false")...)
	w.Write("shop/tsa.conf", "[tsa]\ndefault_tsa = test\n[test]\nserial = serial\nsigner_cert = tsa.pem\nsigner_key = tsa.key\n"+
		"signer_digest = sha256\ndefault_policy = 1.2.3.4\ndigests = sha256\n")
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if !up.Load() {
			out.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		query, _ := io.ReadAll(r.Body)
		w.Write("shop/query.tsq", string(query))
		reply, _ := w.Command("openssl", "ts", "-reply", "-config", "tsa.conf", "-queryfile", "query.tsq").Output()
		_, _ = out.Write(reply)
	}))
	w.T.Cleanup(server.Close)
	return server.URL
}
