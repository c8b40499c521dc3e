"""`research-runner local`: one task with no cluster."""
