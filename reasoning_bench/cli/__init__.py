"""The command line: one thin file per command, and what `list` and `new` print."""
