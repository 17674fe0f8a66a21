"""Infers `[follow]`: the links that lead to a site's tables."""
