"""An MLP on each edge, which reads both of its ends."""
