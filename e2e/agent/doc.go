// Package agent tests caveat agent and caveat run against a real MCP server. Only the models are scripted.
package agent
