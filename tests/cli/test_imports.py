"""A command waits for everything that it imports."""

import subprocess
import sys
from importlib import import_module
from inspect import getmembers, isfunction
from typing import get_type_hints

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
    assert not crawled & {"marketday.crawler.documents.crawl", "marketday.infer_layout"}
    status = imports_of("status")
    assert not status & {*NEVER, *TO_WRITE, "numpy", "marketday.export", "yarl"}
    assert not status & {
        "marketday.clean.dates",
        "marketday.extract.cells",
        "marketday.prove.types",
    }
    exported = imports_of("export", "--product", market.quotes[0].product, "-o", "one.csv")
    assert not exported & {*NEVER, *TO_WRITE, "numpy", "marketday.extract", "marketday.sources"}


@pytest.mark.slow
def test_help_imports_no_library_for_data():
    assert not imports_of("--help") & {*LIBRARIES, "deltalake", "polars", "pydantic"}


def test_every_public_name_can_be_imported():
    assert [getattr(marketday, name).__name__ for name in marketday.__all__] == marketday.__all__


@pytest.mark.parametrize("package", ["clean", "extract", "infer_layout", "prove", "store"])
def test_a_package_has_every_name_that_it_imports_on_first_use(package):
    module = import_module(f"marketday.{package}")
    assert [name for name in module.__all__ if not hasattr(module, name)] == []


def test_type_hints_of_the_public_classes_and_methods_can_be_resolved():
    for public in (getattr(marketday, name) for name in marketday.__all__):
        get_type_hints(public)
        for name, method in getmembers(public, isfunction):
            if not name.startswith("_"):
                get_type_hints(method)
    assert get_type_hints(marketday.Workspace.status)["return"] == list[marketday.Status]
