"""HTTP, politeness and retries. Knows no prices."""

from marketday.http.client import Client, Job, Read, fetch_all
from marketday.http.network import Network
from marketday.http.secrets import Secrets
from marketday.http.throttle import FetchSettings

__all__ = ["Client", "FetchSettings", "Job", "Network", "Read", "Secrets", "fetch_all"]
