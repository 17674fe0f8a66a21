"""`[documents]`: a list of links to articles and files, each of which is its own unit.

`crawl.py` has the steps in order. docs/document-lists.md describes the same rules for users.
"""
