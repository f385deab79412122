"""Cells on disk."""
