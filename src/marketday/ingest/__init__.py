"""From proven days to the store: clean, stage and publish. Crawl, import and reparse share it."""
