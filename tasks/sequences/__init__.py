"""Formal languages, learnt on short sequences and tested on longer ones."""
