"""A connection to OpenSearch. The password is sent in one header, and never shown in a message."""

import logging
import os
import re
from base64 import b64encode
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

from marketday import extras
from marketday.errors import MarketdayError, UsageError

log = logging.getLogger(__name__)

USER, PASSWORD = "MARKETDAY_SEARCH_USER", "MARKETDAY_SEARCH_PASSWORD"

# The login ends at the last "@", so no part of an unescaped password is mistaken for the host.
_ADDRESS = re.compile(
    r"(?P<scheme>https?://)(?:(?P<user>[^:]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>[\w.-]+|\[[0-9a-fA-F:]+\])(?::(?P<port>[0-9]{1,5}))?(?P<path>(?:/[\w.~-]+)*)"
    r"/(?P<prefix>[a-z0-9][a-z0-9._-]{0,199})/?"
)
_TIMEOUT = 60
_BATCH_SIZE = 10_000
_MAX_BATCH_BYTES = 2**21


class OpenSearchConnection:
    def __init__(self, address: str) -> None:
        if not (url := _ADDRESS.fullmatch(address)) or int(url["port"] or 0) > 65535:
            raise UsageError(
                "The `search` setting must be an OpenSearch URL that ends in an index prefix in "
                'lower case, such as "http://127.0.0.1:9200/marketday". Remove it to use the '
                "embedded index."
            )
        extras.require("opensearch", "OpenSearch")
        from opensearchpy import OpenSearch

        port = url["port"] or ("443" if url["scheme"] == "https://" else "80")
        server = f"{url['scheme']}{url['host']}:{port}{url['path']}"
        self.prefix, self.url = url["prefix"], f"{server}/{url['prefix']}"
        user = os.environ.get(USER) or unquote(url["user"] or "")
        password = os.environ.get(PASSWORD) or unquote(url["password"] or "")
        if password and not user:
            raise UsageError(f"The OpenSearch login has a password but no user. Set {USER}.")
        login = b64encode(f"{user}:{password}".encode(errors="surrogateescape")).decode()
        self._secrets = (login, password) if password else ()
        headers = {"authorization": f"Basic {login}"} if user else {}
        self._client = OpenSearch(server, headers=headers, timeout=_TIMEOUT, pool_maxsize=16)

    def request(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        *,
        ignore: Collection[str] = (),
        **parameters: str,
    ) -> Any:
        """The response's JSON, or None if OpenSearch returns an error type that is in `ignore`."""
        from opensearchpy import TransportError

        log.debug("%s %s", method, path)
        with self._translate_errors():
            try:
                response = self._client.transport.perform_request(method, path, parameters, body)
            except TransportError as error:
                if error.error in ignore:
                    return None
                raise
        if not isinstance(response, dict):
            raise self._not_opensearch()
        return response

    def bulk(self, index: str, actions: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
        """Send the actions in batches, and yield the result of each one that failed.

        Items that a busy server rejects with status 429 are retried after 1, 2, 4 and 8 seconds.
        """
        from opensearchpy.helpers import streaming_bulk

        results = streaming_bulk(
            self._client,
            actions,
            chunk_size=_BATCH_SIZE,
            max_chunk_bytes=_MAX_BATCH_BYTES,
            max_retries=4,
            initial_backoff=1,
            raise_on_error=False,
            yield_ok=False,
            index=index,
            # If the alias has just been deleted, do not create an index without a schema.
            require_alias=index == self.prefix,
        )
        with self._translate_errors():
            for _, item in results:
                (result,) = item.values()
                if "error" in result:  # deleting a missing document gives 404, but no error
                    yield result

    def scan(self, query: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
        """Yield every hit of a query, however many there are."""
        from opensearchpy.helpers import scan

        with self._translate_errors():
            yield from scan(
                self._client,
                query,
                index=self.prefix,
                size=_BATCH_SIZE,
                scroll="2m",
                allow_partial_search_results=False,  # `scan` itself does not notice a time-out
            )

    def error(self, problem: str, fix: str) -> MarketdayError:
        for secret in self._secrets:  # a proxy may quote the request
            problem = problem.replace(secret, "…")
        return MarketdayError(f"OpenSearch at {self.url} {problem}. {fix}, and try again.")

    def partial_results(self) -> MarketdayError:
        return self.error("returned incomplete results", "Check the cluster's health")

    def _not_opensearch(self) -> MarketdayError:
        return self.error("did not send an OpenSearch response", "Check the `search` setting")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        from opensearchpy import ConnectionError, OpenSearchException, TransportError
        from opensearchpy.helpers import ScanError

        try:
            yield
        except ConnectionError as error:
            cause = str(error.info).rpartition("): ")[2]  # the text after the connection's repr
            raise self.error(f"cannot be reached: {cause}", "Check that it is running") from None
        except TransportError as error:
            if error.status_code in (401, 403):
                fix = f"Check {USER}, {PASSWORD} and that user's permissions"
                raise self.error(f"denied access with status {error.status_code}", fix) from None
            details = error.info.get("error") if isinstance(error.info, dict) else None
            problem = f"returned status {error.status_code} ({describe_error(details)})"
            raise self.error(problem, "Check the `search` setting and the server's log") from None
        except ScanError:
            raise self.partial_results() from None
        except OpenSearchException:
            raise self._not_opensearch() from None


def describe_error(error: object) -> str:
    if not isinstance(error, dict):
        return "no reason given"
    return f"{error.get('type')}: {str(error.get('reason'))[:200]}"
