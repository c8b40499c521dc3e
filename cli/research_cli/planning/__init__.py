"""Changing a plan that awaits approval: in an editor, or by asking for a new one."""
