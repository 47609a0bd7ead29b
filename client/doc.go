// Package client runs long work on an MCP server.
package client
