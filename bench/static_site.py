"""The practice list as files of about 27 KB, among a portal's navigation, served by nginx."""

import csv
import os
import random
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from bench.crawlers import PAGE_ROWS
from marketday.practice import COLUMNS, Quote, generate
from marketday.practice.generate import PLACES, PRODUCTS
from marketday.practice.render import PagedQuotes, as_html

REAL_ROWS = (
    Path(__file__).resolve().parents[2] / "shared/data/china/xinfadi-old/fruit-2013-2016.csv"
)
_MARKETS = 20
_TOPICS = ("价格行情", "供应信息", "求购信息", "市场分析", "产地动态", "种植技术", "质量检测")
_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{ }}
http {{
  access_log off; sendfile on; tcp_nopush on; default_type "text/html; charset=utf-8";
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
  uwsgi_temp_path tmp; scgi_temp_path tmp;
  server {{ listen 127.0.0.1:{port}; root pages; log_not_found off; }}
}}
"""


def real_quotes() -> list[Quote]:
    """Xinfadi's fruit prices from 2013 to 2016, newest first. About 78 rows a day."""
    # One name holds a byte order mark, which marketday would remove and the peers would keep.
    lines = REAL_ROWS.read_text(encoding="utf-8").replace("\ufeff", "").splitlines()
    quotes = [
        Quote(day, "北京新发地", product, "水果", spec, "", unit, low, avg, high)
        for product, low, avg, high, spec, unit, day in csv.reader(lines[1:])
    ]
    return sorted(quotes, key=lambda quote: quote.date, reverse=True)


def quotes_for(pages: int) -> list[Quote]:
    """About 420 rows a day."""
    rows = pages * PAGE_ROWS
    return generate(days=rows // 400 + 3, markets=_MARKETS, products=len(PRODUCTS))[:rows]


def write_pages(folder: Path, quotes: Sequence[Quote]) -> int:
    """Returns the bytes written."""
    (folder / "prices").mkdir(parents=True)
    listing, written = PagedQuotes(quotes, range(len(quotes)), PAGE_ROWS), 0
    menus = "\n".join(_menu(topic, random.Random(topic)) for topic in _TOPICS)
    for number in range(1, listing.last + 1):
        page = listing.page(number)
        bare = as_html(
            page, columns=COLUMNS, table_id="prices", declares_total=True, encoding="utf-8"
        )
        # As on real sites, no two pages are the same either above or below their tables.
        chance = random.Random(number)
        script = (
            f'<script>var page = {{n: {number}, token: "{chance.getrandbits(96):x}"}};</script>'
        )
        text = bare.body.decode().replace("</head>", f"{script}</head>")
        text = text.replace("<main>", f"<!-- menus -->{menus}<main>")
        text = text.replace("</main>", f"</main><aside>{_menu('今日推荐', chance)}</aside>")
        written += (folder / "prices" / f"{number}.html").write_bytes(text.encode())
    return written


@contextmanager
def nginx(folder: Path) -> Iterator[str]:
    """Serves `folder`/pages on loopback."""
    program = shutil.which("nginx", path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/sbin")
    if program is None:
        sys.exit("This needs nginx: `apt install nginx-light`, or `brew install nginx`.")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "nginx.conf").write_text(_CONFIGURATION.format(port=port), encoding="utf-8")
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as server:
        try:
            while not _listens(port):
                if server.poll() is not None:
                    sys.exit("nginx did not start.")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def _listens(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def _menu(topic: str, chance: random.Random) -> str:
    links = (
        f'<li class="item"><a href="/news/{chance.randrange(10**6)}.html" target="_blank">'
        f"{chance.choice(PLACES)}{chance.choice(PRODUCTS).name}{topic}</a></li>"
        for _ in range(30)
    )
    return f'<div class="menu"><h3>{topic}</h3><ul>\n' + "\n".join(links) + "\n</ul></div>"
