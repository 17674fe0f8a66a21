"""Runs a crawl: plans the requests, fetches the pages, and passes them to the proof."""
