"""Finds the date filter of a request or of a search form, and tests it on the site."""
