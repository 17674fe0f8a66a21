"""URLs: making links absolute, comparing them, and editing their parameters."""

import re
from collections.abc import Collection
from functools import lru_cache
from urllib.parse import quote, urljoin, urlsplit

_URL_SYNTAX = "%/:?&=@[]!$'()*+,;"
_DEFAULT_PORTS = {"http": 80, "https": 443}
# A fast path: most URLs have nothing to escape, no default port and no dot segment.
_NORMAL = re.compile(
    r"https?://[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63})*(?::(?!80/|443/)(?:[1-9]\d{0,3}|[1-5]\d{4}))?"
    r"(?:/[\w%,=~-][\w%,.=~-]*)+(?:\?[\w%&+,./:=~-]+)?",
    re.ASCII,
)


def normalise(link: str, base: str, encoding: str = "utf-8") -> str | None:
    """A link as the absolute URL that a browser would request; None if it is not HTTP.

    The query is escaped in the page's `encoding`, which a site in GBK expects.
    """
    if encoding == "utf-8" and _NORMAL.fullmatch(link):
        return link
    return _rebuilt(link, base, encoding)


def origin(url: str) -> str:
    return _origin("/".join(url.split("/", 3)[:3]))


@lru_cache(maxsize=1024)
def _origin(without_path: str) -> str:
    parts = urlsplit(without_path)
    return f"{parts.scheme}://{parts.netloc.lower()}"


def path_and_query(url: str) -> str:
    parts = urlsplit(url)
    return parts.path + (f"?{parts.query}" if parts.query else "")


def without_query(url: str) -> str:
    """For a message, because the parameters may hold a session's id."""
    return url.partition("?")[0].partition(";")[0]


def without_login(url: str) -> str:
    """Without "user:password@"."""
    return re.sub(r"(?<=://)[^/]*@", "", url, count=1)


def is_on_site(url: str, site: str) -> bool:
    here, there = (urlsplit(u).netloc.lower().removeprefix("www.") for u in (url, site))
    return here == there


def may_share_secrets(url: str, target: str) -> bool:
    """Whether `target` is on the site of `url`, and does not go from HTTPS to plain HTTP."""
    return is_on_site(target, url) and (url.startswith("http:") or target.startswith("https:"))


def is_on_hosts(url: str, hosts: Collection[str]) -> bool:
    """Each of `hosts` is "host" or "host:port". As for a site, "www." makes no difference."""
    sites = (normalise(f"//{host}", url) for host in hosts)
    return any(is_on_site(url, site) for site in sites if site)


def canonical_url(url: str) -> str:
    """A key that is the same for every spelling of one page of a site.

    Values of one name keep their order, because `?d=6&d=1` and `?d=1&d=6` may be two pages.
    """
    from yarl import URL

    unescaped = URL(url)
    pairs = filter(None, unescaped.raw_query_string.split("&"))
    return f"{unescaped.raw_path}?{'&'.join(sorted(pairs, key=lambda p: p.partition('=')[0]))}"


def without_parameters(url: str, names: Collection[str]) -> str:
    """Drop parameters from the query, and from the path (`;jsessionid=…`). Escapes are kept."""
    from w3lib.url import url_query_cleaner

    path, mark, query = url.partition("?")
    for name in names:
        path = re.sub(f";{re.escape(name)}=[^/;]*", "", path)
    spellings = [*names, *map(quote, names)]
    return url_query_cleaner(path + mark + query, spellings, remove=True, unique=False)


def with_parameter(url: str, name: str, value: str) -> str:
    """Set a parameter, as the last one. `value` is not escaped, so it may be a placeholder."""
    url = without_parameters(url, [name])
    return f"{url}{'&' if '?' in url else '?'}{name}={value}"


def _with_slashes(link: str) -> str:
    """Browsers read a backslash as a slash, except in the query."""
    path, mark, query = link.partition("?")
    return path.replace("\\", "/") + mark + query


def _rebuilt(link: str, base: str, encoding: str) -> str | None:
    try:
        url = urlsplit(urljoin(base, _with_slashes(link.strip())))
        if url.scheme not in _DEFAULT_PORTS or not url.hostname:
            return None
        host = f"[{url.hostname}]" if ":" in url.hostname else url.hostname.encode("idna").decode()
        port = "" if url.port in (None, _DEFAULT_PORTS[url.scheme]) else f":{url.port}"
    except ValueError:
        return None
    path = quote(url.path or "/", _URL_SYNTAX, errors="surrogateescape")
    query = quote(url.query, _URL_SYNTAX, encoding, errors="xmlcharrefreplace")
    return f"{url.scheme}://{host}{port}{path}" + (f"?{query}" if query else "")
