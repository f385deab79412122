"""The 24 problems that the 30 algorithms of CLRS-30 pose (Veličković et al., ICML 2022)."""
