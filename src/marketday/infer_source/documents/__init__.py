"""Infers `[documents]`: a list of links to articles or files. Start with `explore.py`."""
