"""Keeps a table in PostgreSQL equal to the store's prices.

psycopg is an extra, so only `connection.py` and `table.py` import it, and they are imported on use.
"""

from marketday.sync.job import Sync, Target, check, sync

__all__ = ["Sync", "Target", "check", "sync"]
