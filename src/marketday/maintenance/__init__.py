"""Changes to stored days that need no site: reparse, repair, and a user's overrides."""
