"""Drawing, validating, encoding and exchanging data sets. NumPy only."""
