"""`check`: the mistakes in a plugin that would spoil a result."""
