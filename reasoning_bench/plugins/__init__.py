"""Finding, loading, describing and scaffolding plugins."""
