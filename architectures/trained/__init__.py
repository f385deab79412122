"""Trained networks. Each subfolder is a results folder, which scripts/ship_network.py writes."""
