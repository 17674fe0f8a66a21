"""Settings. In order of priority: an option, a `MARKETDAY_*` variable, `marketday.toml`."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from datetime import timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from marketday.config import toml
from marketday.config.durations import Duration
from marketday.config.notify import ChannelSpec, PriceAlert
from marketday.config.reports import Basket, Currency, NamedReport
from marketday.config.toml import Section
from marketday.config.validators import HostName, Name
from marketday.errors import UsageError, suggestion
from marketday.option_names import option

FILE = "marketday.toml"
_PREFIX = "MARKETDAY_"

STARTER = """\
# Settings for marketday. A flag, or a variable such as MARKETDAY_STORE, overrides each of them.

# The folder or URL where pages and prices are stored.
store = "marketday-data"

# The sources that `marketday crawl` uses if you name none: built-in names (`marketday sources`
# lists them), or your own .toml files.
sources = ["xinfadi"]

# The language of bulletins ("en" or "zh"), and a second currency to show their prices in.
# The currency needs "ecb" in `sources`.
# language = "en"
# currency = "USD"

# Files that add your own product names and units.
# vocabulary = ["my-products.toml"]

# A folder of Markdown articles for `marketday index`, and an OpenSearch URL with an index prefix
# to use instead of the embedded index.
# documents = "articles"
# search = "http://127.0.0.1:9200/marketday"

# The host names under which `marketday serve` may be reached, besides localhost.
# allowed_hosts = ["prices.example.org"]

# A PostgreSQL database whose table `update` keeps equal to the store. The password goes in the
# variable PGPASSWORD.
# sync = "postgresql://marketday@127.0.0.1:5432/farm"
# sync_table = "prices"

# If two sources have the same market day, analysis uses the one that is listed first here.
# precedence = ["xinfadi", "xinfadi-html", "vipveg"]

# rate = 2          # requests per second to each host; 0 means no limit
# concurrency = 8   # parallel requests for each source
# retries = 4       # how many times a failed request is retried
# timeout = 30      # seconds without data after which a request fails
# deadline = "1h"   # time limit for each source in `update`; the next run continues from there
# recheck = "90d"   # all history is read again over this period, to find unannounced edits

# Aliases of markets: "other name" = "name to use".
# [markets]
# "北京新发地农产品批发市场" = "北京新发地"

# A basket for `marketday analyze basket veg`: commodities or products, and their kilograms.
# [baskets.veg]
# title = "菜篮子"
# items = { tomato = 2, "黄瓜" = 1 }

# A report that `build` and `update` make for each whole week, and again after a correction.
# [reports.veg]
# by = "week"
# basket = "veg"
# output = "reports/veg-{period}.docx"

# A channel for alarms, price alerts and reports. `marketday notify --test` tries it.
# [notify.team]
# kind = "wecom"
# url = "${WECOM_URL}"

# A price alert.
# [alerts.tomato]
# product = "tomato"
# above = 6
# unit = "kg"

# For a store such as "hdfs://namenode:8020/marketday". An "s3://…" store reads the AWS_* variables.
# [hdfs]
# replication = 3
# block_size = "128MB"
"""


def _parse_size(size: object) -> object:
    """Units are binary, as in Hadoop: 128MB and 128m are both 128 × 2²⁰."""
    if not isinstance(size, str):
        return size
    if not (match := re.fullmatch(r"(\d+) ?([kmg]?)(?:i?b)?", size.strip().lower())):
        raise ValueError('write a size such as "128MB"')
    return int(match[1]) * 1024 ** " kmg".index(match[2] or " ")


class Hdfs(Section):
    replication: Annotated[int, Field(ge=1, le=512)] | None = None
    block_size: (
        Annotated[int, BeforeValidator(_parse_size), Field(ge=2**20, multiple_of=512)] | None
    ) = None


class Settings(Section):
    store: Annotated[str, StringConstraints(min_length=1)] = "marketday-data"
    sources: tuple[str, ...] = ()
    vocabulary: tuple[str, ...] = ()
    currency: Currency | None = None
    language: Literal["en", "zh"] = "en"
    documents: str | None = None
    search: str | None = None
    allowed_hosts: tuple[HostName, ...] = ()
    sync: Annotated[str | None, Field(repr=False)] = None
    sync_table: str = "prices"
    precedence: tuple[str, ...] = ()
    markets: dict[str, str] = Field(default_factory=dict)
    rate: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 2
    concurrency: Annotated[int, Field(ge=1, le=256)] = 8
    retries: Annotated[int, Field(ge=0)] = 4
    timeout: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 30
    deadline: Duration = timedelta(hours=1)
    recheck: Duration = timedelta(days=90)
    engine: Literal["local", "spark"] = "local"
    master: str | None = None
    hdfs: Hdfs = Field(default_factory=Hdfs)
    baskets: dict[str, Basket] = Field(default_factory=dict)
    reports: dict[Name, NamedReport] = Field(default_factory=dict)
    notify: dict[Name, ChannelSpec] = Field(default_factory=dict)
    alerts: dict[Name, PriceAlert] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check_outputs(self) -> Self:
        paths = Counter(
            os.path.normpath(path) for own in self.reports.values() for path in own.output
        )
        if shared := [path for path, count in paths.items() if count > 1]:
            raise ValueError(f'two reports have the output "{shared[0]}". Give each its own file')
        return self

    def overridden(self, flags: Mapping[str, object]) -> "Settings":
        """A validated copy with these options applied. An option that is None is skipped."""
        settings = self
        for name, value in flags.items():
            if value is not None:
                settings = settings._with_value(name, value, option(name))
        return settings

    def _with_value(self, name: str, value: object, origin: str) -> "Settings":
        data = self.model_dump()
        section, _, key = name.rpartition(".")
        (data[section] if section else data)[key] = value
        return toml.validate(Settings, data, origin)


def load(folder: Path) -> Settings:
    """Read `marketday.toml` in `folder`, if it exists, then apply the environment variables."""
    path = folder / FILE
    settings = toml.validate(Settings, toml.read(path) if path.exists() else {}, path)
    if re.search(r"://[^/]*:.*@|password\s*=", settings.sync or ""):
        raise UsageError(f"{path}: sync: leave the password out, and set PGPASSWORD instead.")
    names = [
        *Settings.model_fields.keys()
        - {"hdfs", "markets", "baskets", "reports", "notify", "alerts"},
        *(f"hdfs.{key}" for key in Hdfs.model_fields),
    ]
    known = {_PREFIX + name.upper().replace(".", "_"): name for name in names}
    for variable, text in os.environ.items():
        if (name := known.get(variable)) and text:
            is_list = isinstance(getattr(settings, name, None), tuple)
            value = [item.strip() for item in text.split(",")] if is_list else text
            settings = settings._with_value(name, value, variable)
        # API keys may use this prefix too, so report only a name that looks like a typing error.
        elif (
            not name
            and variable.startswith(_PREFIX)
            and get_close_matches(variable, known, cutoff=0.9)
        ):
            raise UsageError(f"{variable} is not a setting. {suggestion(variable, known)}")
    return settings
