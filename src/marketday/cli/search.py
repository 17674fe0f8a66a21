"""Commands for documents and search: `docs check`, `index` and `search`."""

import html
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import marketday
from marketday.cli import options
from marketday.cli.console import counted, print_json, print_stderr, print_stdout

if TYPE_CHECKING:
    from marketday.search import Hit

docs = typer.Typer(help="Check a folder of Markdown documents.", no_args_is_help=True)

_FolderArgument = Annotated[
    str | None,
    Argument(metavar="DIR", help="The folder of documents.  [default: the `documents` setting]"),
]


@docs.command()
def check(folder: _FolderArgument = None, as_json: options.Json = False) -> None:
    """Report every error in a folder of documents.

    If there are no errors, --json prints each document's prepared record.
    """
    records = marketday.Workspace().docs.check(folder)
    if not as_json:
        print_stdout(f"{counted(sum(1 for _ in records), 'document')}, no errors.")
        return
    for record in records:
        print_json(record)


def index(
    folder: _FolderArgument = None,
    allow_empty: Annotated[
        bool,
        Option(
            "--allow-empty", help="Accept an empty folder, and remove all documents from the index."
        ),
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count the changes without making them.")
    ] = False,
    rebuild: Annotated[
        bool,
        Option(
            "--rebuild", help="Build a new index of the documents and bulletins, then switch to it."
        ),
    ] = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Update the search index from a folder of documents.

    New and changed documents are indexed. Documents that are no longer in the folder are removed.
    """
    library = marketday.Workspace(store).docs
    changes = library.index(folder, allow_empty=allow_empty, dry_run=dry_run, rebuild=rebuild)
    if as_json:
        print_json(asdict(changes))
        return
    counts = ", ".join(f"{count:,} {name}" for name, count in asdict(changes).items())
    print_stdout(f"{'Documents (dry run)' if dry_run else 'Documents'}: {counts}.")


def search(
    query: Annotated[
        list[str] | None,
        Argument(metavar="QUERY", help="The words to search for.", show_default=False),
    ] = None,
    identifier: Annotated[
        list[str] | None,
        Option(metavar="ID", help="Only documents with this identifier. Can be repeated."),
    ] = None,
    tag: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Only documents with this tag. Can be repeated."),
    ] = None,
    section: Annotated[
        str | None, Option(metavar="NAME", help="Only documents in this section.")
    ] = None,
    internal: Annotated[bool, Option("--all", help="Include internal documents.")] = False,
    kind: Annotated[
        str | None, Option(metavar="article|bulletin", help="Only articles, or only bulletins.")
    ] = None,
    limit: Annotated[int, Option(metavar="N", help="The maximum number of results.")] = 10,
    offset: Annotated[int, Option(metavar="N", help="Skip this many results.")] = 0,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Search articles and bulletins.

    Articles are listed first. With filters and no query, it lists the newest that match.
    """
    if not (query or identifier or tag or section):
        raise marketday.UsageError("Give words to search for, or a filter such as --tag.")
    library, words = marketday.Workspace(store).docs, " ".join(query or ())
    filters: dict[str, Any] = {
        "identifier": identifier or (),
        "tag": tag or (),
        "section": section,
        "internal": internal,
    }
    hits = library.search(words, **filters, kind=kind, limit=limit, offset=offset)
    counts = library.count(words, **filters)
    totals = {name: total for name, total in counts.items() if total and kind in (None, name)}
    for name, total in totals.items():
        _print_list(name, [hit for hit in hits if hit.kind == name], offset, total, as_json)
        offset = max(0, offset - total)
    if not totals and not library.has_index():
        print_stderr(
            "There is no search index yet. `marketday index DIR` indexes your documents, "
            "and `marketday build` indexes the bulletins."
        )
    elif not totals:
        nearest = [] if any(library.count(words).values()) else library.nearest(words)
        advice = f" Nearest names: {', '.join(nearest)}." if nearest else ""
        print_stderr(f"Nothing was found.{advice}")


def _print_list(kind: str, hits: "list[Hit]", offset: int, total: int, as_json: bool) -> None:
    """The results of one kind, their count, and the options that list the next ones."""
    end = offset + len(hits)
    shown = f"{offset + 1:,} to {end:,} of " if 0 < len(hits) < total else ""
    heading = f"{shown}{counted(total, kind)}"
    if hits and not as_json:
        print_stdout(f"{heading}:\n")
    for hit in hits:
        (_print_hit_as_json if as_json else _print_hit)(hit)
    if end < total:
        following = f"--kind {kind}" + f" --offset {end}" * bool(end)
        print_stderr(f"{counted(total - end, f'more {kind}')}. To list them, use {following}.")
    elif not hits:
        print_stderr(f"--offset skipped all of the {heading}.")


def _print_hit_as_json(hit: "Hit") -> None:
    line = asdict(hit) | {"snippet": hit.marked("<mark>", "</mark>", html.escape)}
    del line["highlights"]
    print_json(line)


def _print_hit(hit: "Hit") -> None:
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
