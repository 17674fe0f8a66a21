"""Commands for documents and search."""

import html
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import marketday
from marketday.cli import options
from marketday.cli.console import counted, print_stderr, print_stdout, show_json

if TYPE_CHECKING:
    from marketday.search import Hit

docs = typer.Typer(help="Work with a folder of documents.", no_args_is_help=True)

_Folder = Annotated[str | None, Argument(metavar="DIR", help="[default: the setting `documents`]")]


@docs.command()
def check(folder: _Folder = None, as_json: options.Json = False) -> None:
    """Report every error in a folder's documents. With none, --json prints their records."""
    records = marketday.Workspace().docs.check(folder)
    if not as_json:
        print_stdout(f"{counted(sum(1 for _ in records), 'document')}, no errors.")
        return
    for record in records:
        show_json(record)


def index(
    folder: _Folder = None,
    allow_empty: Annotated[
        bool, Option("--allow-empty", help="Let an empty folder clear the documents.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only count what would change.")] = False,
    rebuild: Annotated[
        bool, Option("--rebuild", help="Make a new index, with the bulletins, and switch to it.")
    ] = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Make the search index's documents equal to a folder's."""
    library = marketday.Workspace(store).docs
    changes = library.index(folder, allow_empty=allow_empty, dry_run=dry_run, rebuild=rebuild)
    if as_json:
        show_json(asdict(changes))
        return
    counts = ", ".join(f"{count:,} {name}" for name, count in asdict(changes).items())
    print_stdout(f"{'Documents after a real run' if dry_run else 'Documents'}: {counts}.")


def search(
    query: Annotated[list[str] | None, Argument(metavar="QUERY", show_default=False)] = None,
    identifier: Annotated[
        list[str] | None, Option(metavar="X", help="Only with this identifier. May be repeated.")
    ] = None,
    tag: Annotated[
        list[str] | None, Option(metavar="T", help="Only with this tag. May be repeated.")
    ] = None,
    section: Annotated[str | None, Option(metavar="S", help="Only in this section.")] = None,
    internal: Annotated[bool, Option("--all", help="Internal documents too.")] = False,
    limit: Annotated[int, Option(metavar="N", help="The most hits to print.")] = 10,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Find documents and bulletins. With filters and no query, list the newest."""
    if not (query or identifier or tag or section):
        raise marketday.UsageError("Give words to search for, or a filter such as --tag.")
    library = marketday.Workspace(store).docs
    hits = library.search(
        " ".join(query or ()),
        identifier=identifier or (),
        tag=tag or (),
        section=section,
        internal=internal,
        limit=limit,
    )
    for hit in hits:
        (_show_json if as_json else _show)(hit)
    if not hits and not library.has_index():
        print_stderr(
            "There is no search index yet. `marketday index DIR` puts your documents in one, "
            "and `marketday build` the bulletins."
        )
    elif not hits:
        print_stderr("Nothing was found.")


def _show_json(hit: "Hit") -> None:
    line = asdict(hit) | {"snippet": hit.marked("<mark>", "</mark>", html.escape)}
    del line["highlights"]
    show_json(line)


def _show(hit: "Hit") -> None:
    from rich.console import Console
    from rich.text import Text

    print_stdout(f"{' '.join(hit.title.split())}\n  {hit.url}  {hit.modified}")
    if sys.stdout.isatty():
        text = Text("".join(c if c.isprintable() else "\ufffd" for c in hit.snippet))
        for start, end in hit.highlights:
            text.stylize("bold red", start, end)
        Console(soft_wrap=True).print(" ", text, end="\n\n")
    else:
        print_stdout(f"  {hit.marked('[', ']', str)}\n")
