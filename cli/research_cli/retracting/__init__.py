"""The plugin's side of `retract`: what it prints, asks and creates."""
