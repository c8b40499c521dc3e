"""MCP servers as sources. The SDK is slow to import, so only a task that uses a server imports this."""
