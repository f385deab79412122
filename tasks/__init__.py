"""The built-in tasks. Each module is a plugin, and uses only the public API."""
