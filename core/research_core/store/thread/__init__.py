"""The statements by which a runner reads and writes its own thread."""
