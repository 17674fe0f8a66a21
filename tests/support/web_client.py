"""A test client that calls a running dashboard over a real socket."""

import json
from base64 import b64encode
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from selectolax.lexbor import LexborHTMLParser

HOSTILE = '=1+1<img src=x onerror=alert(1)>"'
PAGES = [
    *("/", "/products", "/product?product=tomato", "/forecast?product=tomato", "/movers"),
    *("/alerts", "/averages", "/compare", "/coverage", "/day?source=mine", "/search?q=tomato"),
    *("/articles", "/articles/method.html", "/bulletin?source=mine&date=2025-06-30", "/api/docs"),
    *("/baskets", "/reports"),
]


def basic(password, user="anyone", encoding="utf-8"):
    return "Basic " + b64encode(f"{user}:{password}".encode(encoding)).decode()


class WebResponse(NamedTuple):
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def html(self):
        return LexborHTMLParser(self.body.decode())

    @property
    def text(self):
        return self.html.css_first("main").text(separator=" ")


class WebClient(NamedTuple):
    url: str
    workspace: object

    def get(self, address, status=200, method="GET", **headers):
        connection = HTTPConnection(urlsplit(self.url).netloc)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, quote(address, "/?=&%+"), headers=headers)
        with connection.getresponse() as response:
            answer = WebResponse(response.headers, response.read())
        connection.close()
        if response.status == 302:
            return self.get(response.headers["Location"], status, **headers)
        assert response.status == status, (address, answer.body[-2000:])
        return answer

    def all_rows(self, address):
        rows = []
        while address:
            page = self.get(address).json
            rows, address = rows + page["rows"], page["next"]
        return rows
