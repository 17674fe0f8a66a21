"""The read-only dashboard and JSON API: a thin layer over one long-lived `Workspace`."""

from marketday.web.server import Dashboard

__all__ = ["Dashboard"]
