"""Statistics and tables, made from stored cells without torch."""
