"""Learns a source from its site. All guessing is done here, and written down, so `crawl` need not.

`inspection.py` is the way in. Each guess about the pager is tried on the site before it is kept.
"""
