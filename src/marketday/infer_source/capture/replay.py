"""Sends a captured request again, with some of its parts."""

from collections.abc import Collection
from dataclasses import replace

from marketday.http import Secrets, requests
from marketday.infer_source.capture.parts import Part, SplitRequest, headers_of, secret_values
from marketday.infer_source.capture.replies import Reader
from marketday.infer_source.probe import PROBE_RETRIES
from marketday.messages import Response


def replay(
    request: SplitRequest, kept: Collection[Part], reader: Reader, retries: int = PROBE_RETRIES
) -> Response:
    parameters = [part for part in kept if part.parameter]
    template, values = request.keeping(parameters), secret_values(parameters)
    built = requests.build(template, {})
    # Headers are never logged, so they need no variables. With variables, the value of a cookie
    # such as "market=Central" would be redacted from the reply's rows.
    headers = headers_of([replace(part, variable=None) for part in kept]).items()
    client = reader.new_client(template.url, Secrets(template, set(values), given=values))
    return reader.fetch(client, replace(built, headers=(*built.headers, *headers)), retries)
