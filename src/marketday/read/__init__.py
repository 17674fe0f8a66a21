"""Reads published rows, events and archived pages."""
