"""Infers a source from the requests that a browser made, for a page that a script fills.

`files.py` reads a saved capture, and `browser.py` makes one. `explore.py` lists the later steps.
"""
