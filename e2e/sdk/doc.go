// Package sdk runs the clients in a real agent framework, caveat trace behind a real OpenTelemetry
// exporter, and caveat exec under real signals. Only the model is scripted.
package sdk
