"""What the agent can do in the world. `registry.py` lists the tools, and `tool.py` says what one is."""
