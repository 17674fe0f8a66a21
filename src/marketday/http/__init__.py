"""The HTTP client: rate limits, robots.txt, retries and secrets. It knows nothing of prices."""

from marketday.http.client import (
    Client,
    DeadlineExceeded,
    FetchSettings,
    Job,
    NonRetryableError,
    NullRecorder,
    Read,
    Recorder,
    fetch_all,
)
from marketday.http.network import Network
from marketday.http.secrets import Secrets
from marketday.http.tls import TlsSettings

__all__ = [
    "Client",
    "DeadlineExceeded",
    "FetchSettings",
    "Job",
    "Network",
    "NonRetryableError",
    "NullRecorder",
    "Read",
    "Recorder",
    "Secrets",
    "TlsSettings",
    "fetch_all",
]
