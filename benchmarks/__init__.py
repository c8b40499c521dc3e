"""Side-by-side measurements against a plain LangGraph loop. docs/performance.md has the method."""
