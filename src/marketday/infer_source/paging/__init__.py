"""Infers `[paging]`: how a list is divided into pages."""
