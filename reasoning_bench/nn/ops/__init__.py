"""One folder per operation: `plain.py` defines it, and `fused.py` runs its CPU `kernels.py`."""
