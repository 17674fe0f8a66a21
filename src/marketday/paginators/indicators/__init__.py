"""What a response says about other pages. `inspect` and a crawl judge that by the same rules."""
