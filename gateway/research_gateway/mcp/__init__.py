"""Research as tools for other agents, over the Model Context Protocol. Only `server` imports the SDK."""
