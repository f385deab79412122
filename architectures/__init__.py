"""The built-in architectures. Each module is a plugin, and uses only the public API."""
