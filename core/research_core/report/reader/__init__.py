"""Read Markdown into a report's tree: a model's `draft`, or a `stored` report that has no tree."""
