"""How a running task is shown: redrawn on a terminal, a line at a time anywhere else."""
