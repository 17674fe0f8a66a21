"""How each tool handles a site that breaks 5% of its pages, once each, in each of six ways.

The peers keep their default retries. Their users can add checks of their own for the other faults.
"""

import argparse
import random
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import crawlers
from bench.markdown import print_header, print_row
from bench.static_site import quotes_for
from marketday.practice import Fault, PracticeMarket

FAULTS = (Fault.UNAVAILABLE, Fault.RESET, Fault.EMPTY, Fault.ERROR_PAGE, Fault.CUT, Fault.SHORT)
SHARE = 0.05


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.faults", description=__doc__)
    parser.add_argument("--pages", type=int, default=1_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    quotes = quotes_for(options.pages)
    truth = crawlers.truth(quotes)
    # The first page has no fault: the peers learn from it how many there are.
    others = range(2, options.pages + 1)
    struck = random.Random(options.seed).sample(others, round(options.pages * SHARE) * len(FAULTS))
    print_header("Tool", "Right rows", "Share", "Wrong rows", "Requests", "Exit status")
    for name, crawl in crawlers.CRAWLERS.items():
        with PracticeMarket(quotes, crawlers.PAGE_ROWS) as market, TemporaryDirectory() as folder:
            for page, fault in zip(struck, cycle(FAULTS)):
                market.spoil(page, fault)
            cost, rows = crawl(market.url, Path(folder))
        right, wrong = (rows & truth).total(), (rows - truth).total()
        share = f"{right / len(quotes):.1%}"
        print_row([name, right, share, wrong, len(market.requests), cost.status])


if __name__ == "__main__":
    main()
