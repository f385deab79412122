"""Finding, loading, configuring and fingerprinting plugins."""
