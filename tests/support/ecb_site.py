"""A stand-in for the ECB's history file, with generated rates."""

import io
import zipfile

from marketday.practice import Response


class EcbSite:
    """`rates` maps a date to the price of one euro in dollars and in yuan."""

    def __init__(self, market, workspace=None):
        self.market, self.workspace, self.rates = market, workspace, {}
        market.route("/stats/eurofxref/eurofxref-hist.zip", self._history)

    def fix(self, *days, usd="1.25", cny="7.81251"):
        self.rates |= dict.fromkeys(days, (usd, cny))
        return self

    def crawl(self, **options):
        return self.workspace.crawl("ecb", base_url=self.market.url, rate=0, **options)[0]

    def _history(self, _):
        lines = [f"{day},{usd},N/A,{cny}," for day, (usd, cny) in sorted(self.rates.items())[::-1]]
        with zipfile.ZipFile(content := io.BytesIO(), "w") as packed:
            packed.writestr("eurofxref-hist.csv", "\n".join(["Date,USD,CYP,CNY,", *lines, ""]))
        return Response(content.getvalue(), content_type="application/zip")
