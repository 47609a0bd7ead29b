// Package client runs long work on an MCP server, over Streamable HTTP or stdio.
//
// Servers offer long work in three ways: the Tasks extension of 2026-07-28, the
// tasks of 2025-11-25, and ordinary job tools. A [Task] hides which. It is made
// by [Client.Prepare] and sent once by [Task.Send]; its [Handle] can be stored
// and given to [Client.Attach] in another process.
//
// No method sends a call again if it may have run, and none rides out an
// outage: errors implement poll.Transient, so package poll can.
package client
