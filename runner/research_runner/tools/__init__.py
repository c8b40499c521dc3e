"""What the agent can do in the world: search, and read pages."""
