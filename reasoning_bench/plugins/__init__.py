"""Finding, loading, scaffolding and checking plugins."""
