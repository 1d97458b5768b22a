package gateway

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

const (
	// dropped are about the connection to the gateway, or claim to come from a proxy. Without
	// Accept-Encoding the transport decompresses the response, so that the gate can read it.
	dropped = "connection keep-alive proxy-connection proxy-authorization te trailer transfer-encoding upgrade http2-settings expect " +
		"content-length accept-encoding forwarded x-real-ip caveat-session"
	// overrides make some servers act on another method or path.
	overrides = "x-http-method-override x-http-method x-method-override x-original-method x-original-url x-original-uri x-rewrite-url"
	// single may be given only once.
	single = "content-type content-encoding authorization"
	// volatile differ on every try, and do not change what a request asks for. They are forwarded but not bound.
	// An idempotency key can only make the upstream do the same or nothing, and clients draw a new one for each call.
	volatile = "traceparent tracestate baggage b3 sentry-trace uber-trace-id newrelic x-cloud-trace-context x-amzn-trace-id " +
		"x-request-id request-id x-correlation-id x-ms-client-request-id audit-id kubectl-session " +
		"date x-amz-date x-ms-date x-goog-date user-agent amz-sdk-invocation-id amz-sdk-request x-stainless-retry-count " +
		"x-stripe-client-telemetry idempotency-key x-idempotency-key dpop x-signature x-timestamp x-nonce"
	// signing are the parameters of a signature that change when the same key signs again.
	signing      = "signature created expires nonce " + querySigning
	querySigning = "x-amz-signature x-amz-date oauth_signature oauth_nonce oauth_timestamp"
)

// forwardable returns the headers that go to the upstream, each with one value.
func forwardable(given http.Header) (http.Header, *problem) {
	// A client can name any header as one for the connection only.
	hopByHop := strings.ToLower(strings.ReplaceAll(strings.Join(given["Connection"], " "), ",", " "))
	header := make(http.Header, len(given))
	for name, values := range given {
		// Behind CGI and its heirs, an underscore is a hyphen.
		lower := strings.ToLower(strings.ReplaceAll(name, "_", "-"))
		twin := strings.Contains(name, "_") && (given.Get(lower) != "" || word.Listed(single+" "+volatile, lower))
		switch {
		case word.Listed(overrides, lower):
			return nil, refused(http.StatusBadRequest, fmt.Sprintf("Some servers obey the %s header and others ignore it. Send the real method and path.", name))
		case twin, len(values) > 1 && word.Listed(single, lower):
			return nil, refused(http.StatusBadRequest, fmt.Sprintf("Servers disagree on how to read this %.60s header. Give it once, spelt with hyphens.", name))
		case lower == "content-encoding" && !strings.EqualFold(values[0], "identity"):
			return nil, refused(http.StatusUnsupportedMediaType, "caveat does not judge a compressed body. Send it without a Content-Encoding.")
		case word.Listed(dropped, lower), word.Listed(hopByHop, strings.ToLower(name)), strings.HasPrefix(lower, "x-forwarded-"):
		case lower == "cookie":
			header[name] = []string{strings.Join(values, "; ")}
		default:
			header[name] = []string{strings.Join(values, ", ")}
		}
	}
	return header, nil
}

// boundHeaders returns the headers that are part of the act.
func boundHeaders(header http.Header) map[string]string {
	bound := make(map[string]string, len(header))
	for name, values := range header {
		name, value := strings.ToLower(name), values[0]
		scheme, rest, _ := strings.Cut(value, " ")
		switch {
		case word.Listed(volatile, name), strings.HasPrefix(name, "x-b3-"), name == "x-datadog-trace-id", name == "x-datadog-parent-id":
		case name == "signature" && header.Get("Signature-Input") != "": // which names the key
		case name == "signature-input":
			bound[name] = unsigned(value, ";", signing)
		case name == "authorization" && word.Listed("AWS4-HMAC-SHA256 GOOG4-HMAC-SHA256 GOOG4-RSA-SHA256 OAuth Signature", scheme):
			bound[name] = scheme + " " + unsigned(rest, ",", signing)
		default:
			bound[name] = value
		}
	}
	return bound
}

// boundQuery leaves out what changes when an address is signed again. A plain "expires" or "nonce" may be an argument.
func boundQuery(query string) string {
	if !strings.Contains(query, "X-Amz-Credential=") && !strings.Contains(query, "oauth_consumer_key=") {
		return query
	}
	return unsigned(query, "&", querySigning)
}

// unsigned removes the named parameters from a list, and the day from the scope of an AWS credential. The key's id stays.
func unsigned(list, separator, names string) string {
	var kept []string
	for parameter := range strings.SplitSeq(list, separator) {
		name, _, valued := strings.Cut(strings.TrimSpace(parameter), "=")
		if valued && word.Listed(names, strings.ToLower(name)) {
			continue
		}
		if scope := strings.Split(strings.ReplaceAll(parameter, "%2F", "/"), "/"); strings.HasSuffix(name, "Credential") && len(scope) > 2 {
			parameter = strings.Join(slices.Delete(scope, 1, 2), "/")
		}
		kept = append(kept, parameter)
	}
	return strings.Join(kept, separator)
}
