"""A connection to OpenSearch. Its password goes into one header, and into no message."""

import os
import re
from base64 import b64encode
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import unquote

from marketday.errors import MarketdayError, UsageError

USER, PASSWORD = "MARKETDAY_SEARCH_USER", "MARKETDAY_SEARCH_PASSWORD"

# The login runs to the last "@", so that no part of an unescaped password is taken for the host.
_ADDRESS = re.compile(
    r"(?P<scheme>https?://)(?:(?P<user>[^:]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>[\w.-]+|\[[0-9a-fA-F:]+\])(?::(?P<port>[0-9]{1,5}))?(?P<below>(?:/[\w.~-]+)*)"
    r"/(?P<prefix>[a-z0-9][a-z0-9._-]{0,199})/?"
)
_TIMEOUT = 60


class Cluster:
    def __init__(self, address: str) -> None:
        if not (url := _ADDRESS.fullmatch(address)) or int(url["port"] or 0) > 65535:
            raise UsageError(
                "The setting `search` must be an OpenSearch URL that ends in an index prefix in "
                'lower case, such as "http://127.0.0.1:9200/marketday". Leave it out for the '
                "embedded index."
            )
        try:
            from opensearchpy import OpenSearch
        except ImportError:
            raise UsageError(
                'OpenSearch needs an extra: pip install ".[opensearch]" in a clone.'
            ) from None
        port = url["port"] or ("443" if url["scheme"] == "https://" else "80")
        server = f"{url['scheme']}{url['host']}:{port}{url['below']}"
        self.prefix, self.url = url["prefix"], f"{server}/{url['prefix']}"
        user = os.environ.get(USER) or unquote(url["user"] or "")
        password = os.environ.get(PASSWORD) or unquote(url["password"] or "")
        if password and not user:
            raise UsageError(f"OpenSearch has a password and no user. Set {USER}.")
        login = b64encode(f"{user}:{password}".encode(errors="surrogateescape")).decode()
        self._secrets = (login, password) if password else ()
        headers = {"authorization": f"Basic {login}"} if user else {}
        self._client = OpenSearch(server, headers=headers, timeout=_TIMEOUT, pool_maxsize=16)

    def ask(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | bytes | None = None,
        *,
        unless: Collection[str] = (),
        **parameters: str,
    ) -> Any:
        """The response, or None for the kinds of error in `unless`."""
        from opensearchpy import ConnectionError, OpenSearchException, TransportError

        try:
            response = self._client.transport.perform_request(method, path, parameters, body)
        except ConnectionError as error:
            cause = str(error.info).rpartition("): ")[2]  # after the connection object
            raise self.failure(f"cannot be reached: {cause}", "Check that it is up") from None
        except TransportError as error:
            if error.error in unless:
                return None
            if error.status_code in (401, 403):
                fix = f"Check {USER} and {PASSWORD}, and what that user may do"
                raise self.failure(f"refused with status {error.status_code}", fix) from None
            said = error.info.get("error") if isinstance(error.info, dict) else None
            fault = f"answered with status {error.status_code} ({reason(said)})"
            raise self.failure(fault, "Check the setting `search` and the server's log") from None
        except OpenSearchException:
            response = None
        if not isinstance(response, dict):
            raise self.failure("does not answer as OpenSearch does", "Check the setting `search`")
        return response

    def failure(self, fault: str, fix: str) -> MarketdayError:
        for secret in self._secrets:  # a proxy may quote the request
            fault = fault.replace(secret, "…")
        return MarketdayError(f"OpenSearch at {self.url} {fault}. {fix}, and run this again.")


def reason(error: object) -> str:
    if not isinstance(error, dict):
        return "no reason given"
    return f"{error.get('type')}: {str(error.get('reason'))[:200]}"
