"""Infers a source's definition from its site, so that `crawl` never has to guess.

Start reading at `inspect.py` for a URL or a file, and at `drift.py` for an existing source.
Each guess about pagination is tested on the site before it is written to the definition.
"""
