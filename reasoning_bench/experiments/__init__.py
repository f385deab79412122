"""Which cells to run, and where."""
