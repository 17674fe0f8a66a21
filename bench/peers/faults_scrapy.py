"""A site of the fault benchmark, crawled with Scrapy into rows.json. Status 1 if a page failed.

python faults_scrapy.py KIND http://127.0.0.1:PORT FIRST_DAY LAST_DAY
"""

import sys

import scrapy
import site_readers
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.downloadermiddlewares.retry import get_retry_request

SETTINGS = {
    "CONCURRENT_REQUESTS": 16,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
    "ROBOTSTXT_OBEY": True,
    "FEEDS": {"rows.json": {"format": "json", "encoding": "utf-8"}},
    "LOG_LEVEL": "INFO",
    "COOKIES_ENABLED": False,  # a cookie would make it fetch the public suffixes
    "REMOTE_CONTROL_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
}


class Prices(scrapy.Spider):
    name = "prices"

    async def start(self):
        for address in site_readers.start_addresses(self.kind, self.first, self.last):
            yield self.request(address)

    def request(self, address):
        url = self.site + address
        return scrapy.Request(url, self.parse, errback=self.fail, cb_kwargs={"url": url})

    def parse(self, response, url):
        try:
            rows, addresses = site_readers.read(self.kind, url, response.body)
        except ValueError as error:
            original = response.request.replace(url=url)  # not the target of a redirect
            if not (retry := get_retry_request(original, spider=self, reason=error)):
                raise
            yield retry
        else:
            yield from rows
            yield from map(self.request, addresses)

    def fail(self, failure):
        self.logger.error("%s failed: %r", failure.request.url, failure.value)


if __name__ == "__main__":
    process = AsyncCrawlerProcess(SETTINGS)
    crawler = process.create_crawler(Prices)
    process.crawl(
        crawler, **dict(zip(("kind", "site", "first", "last"), sys.argv[1:], strict=True))
    )
    process.start()
    sys.exit(1 if crawler.stats.get_value("log_count/ERROR") else 0)
