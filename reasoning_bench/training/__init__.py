"""One cell: its training step, loop, evaluation and device."""
