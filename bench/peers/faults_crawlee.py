"""A site of the fault benchmark, crawled with Crawlee into rows.json. Status 1 if a page failed.

python faults_crawlee.py KIND http://127.0.0.1:PORT FIRST_DAY LAST_DAY
"""

import asyncio
import json
import sys
from pathlib import Path

import site_readers
from crawlee import ConcurrencySettings
from crawlee.crawlers import HttpCrawler, HttpCrawlingContext
from crawlee.storage_clients import MemoryStorageClient


async def main(kind: str, site: str, first: str, last: str) -> int:
    crawler = HttpCrawler(
        concurrency_settings=ConcurrencySettings(16, 16, desired_concurrency=16),
        storage_client=MemoryStorageClient(),
        respect_robots_txt_file=True,
    )

    @crawler.router.default_handler
    async def parse(context: HttpCrawlingContext) -> None:
        """Crawlee retries a page if this raises."""
        body = await context.http_response.read()
        rows, addresses = site_readers.read(kind, context.request.url, body)
        await context.push_data(rows)
        await context.add_requests([site + address for address in addresses])

    starts = site_readers.start_addresses(kind, first, last)
    statistics = await crawler.run([site + address for address in starts])
    rows = [row async for row in (await crawler.get_dataset()).iterate_items()]
    Path("rows.json").write_text(json.dumps(rows))  # `export_data` writes nothing for no rows
    return 1 if statistics.requests_failed else 0


if __name__ == "__main__":
    sys.exit(asyncio.run(main(*sys.argv[1:])))
