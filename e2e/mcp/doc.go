// Package mcp tests the MCP proxy between real clients and real servers. Run it with .ci/run mcp.
package mcp
