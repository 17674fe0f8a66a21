"""A command waits for everything that it imports."""

import subprocess
import sys

import pytest

import marketday
from marketday.practice import DEFINITION, generate

SCRIPT = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from marketday.cli import main
main()
"""
LIBRARIES = ("duckdb", "fastapi", "matplotlib", "pyarrow", "rich.progress", "xlsxwriter")
PACKAGES = ("analysis", "bulletins", "cli.analyze", "importer", "infer_source", "maintenance")
NEVER = {
    *LIBRARIES,
    *(f"marketday.{name}" for name in (*PACKAGES, "notify", "reports", "search", "sync", "web")),
}
TO_WRITE = {"aiohttp", "filelock", "marketday.crawler", "marketday.ingest"}


def imports_of(*arguments):
    command = [sys.executable, "-c", SCRIPT, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    return set(done.stderr.splitlines()[-1].split())


@pytest.mark.slow
def test_everyday_commands_import_only_what_they_need(serve):
    market = serve(generate(days=3, products=2), page_size=100)
    crawled = imports_of("crawl", DEFINITION, "--base-url", market.url, "--rate", 0)
    assert crawled >= TO_WRITE
    assert not crawled & {*NEVER, "marketday.export", "marketday.monitor"}
    assert not imports_of("status") & {*NEVER, *TO_WRITE, "numpy", "marketday.export"}
    exported = imports_of("export", "--product", market.quotes[0].product, "-o", "one.csv")
    assert not exported & {*NEVER, *TO_WRITE, "numpy", "marketday.extract", "marketday.sources"}


@pytest.mark.slow
def test_help_imports_no_library_for_data():
    assert not imports_of("--help") & {*LIBRARIES, "deltalake", "polars", "pydantic"}


def test_every_public_name_can_be_imported():
    assert [getattr(marketday, name).__name__ for name in marketday.__all__] == marketday.__all__
