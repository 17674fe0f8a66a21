"""Reads a user's file, for both `inspect` and `import`, so that the two always agree."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from marketday.clean import Vocabulary
from marketday.errors import Cause, MarketdayError, PageError, UsageError, errors_prefixed
from marketday.extract import Document
from marketday.extract.cells import read_tables
from marketday.extract.encoding import EncodingError
from marketday.extract.layout import Layout
from marketday.importer import zip_members
from marketday.importer.declared_layout import DeclaredLayout
from marketday.importer.inputs import InputFile
from marketday.infer_layout import Guess, Hints, infer_layout
from marketday.infer_layout.account import Account, account
from marketday.infer_layout.checks import check_declared
from marketday.infer_layout.cpi_checks import check_cpi
from marketday.infer_layout.cpi_layout import infer_cpi_layout
from marketday.infer_layout.other_tables import passed_over
from marketday.infer_layout.rates_layout import infer_rates_layout
from marketday.ingest.cpi_pages import parse_cpi_page
from marketday.ingest.pages import ParsedPage, parse_page
from marketday.ingest.slices import Slice, clean_slices, in_batches
from marketday.option_names import option

log = logging.getLogger(__name__)

_PAGED_FORMATS = ("html", "json", "xml")
"""The formats in which a site serves one page of a list."""


@dataclass(frozen=True, slots=True)
class ParsedFile:
    """A file, or a member of a zip, with its rows."""

    file: InputFile
    guess: Guess
    page: ParsedPage
    account: Account
    warnings: Sequence[str]


@dataclass(slots=True)
class Reading:
    """All that one path gave."""

    files: list[ParsedFile]
    notes: list[str] = field(default_factory=list)
    """A sentence for each member of a zip that has no prices."""
    unread: list[str] = field(default_factory=list)
    """A sentence for each member that may have prices, but cannot be read."""


@dataclass(frozen=True, slots=True)
class FileReader:
    kind: str
    hints: Hints
    vocabulary: Vocabulary
    declared: DeclaredLayout | None = None
    """Without it, each file's layout is inferred."""
    has_roles: bool = True
    """Whether each cell gets its role, for `inspect`. Otherwise rows are packed to save memory."""

    def read(self, file: InputFile) -> Reading:
        """Raises an error if nothing can be read, or if the user has to answer a question."""
        names_member = self.declared and self.declared.layout.table.member and not self.hints.sheet
        with errors_prefixed(file.name):
            is_split = not names_member and zip_members.has_several(file)
            members = zip_members.unpack(file, self.hints.sheet) if is_split else [file]
        reader = replace(self, hints=replace(self.hints, sheet=None)) if is_split else self
        if len(members) == 1:
            return Reading([reader._read_file(members[0])])
        reading = reader._read_members(members)
        if not reading.files:
            problem = f"{file.name}: no prices were read from any of its {len(members):,} files."
            raise MarketdayError("\n".join([problem, *reading.unread]))
        return reading

    def _read_members(self, members: Sequence[InputFile]) -> Reading:
        reading = Reading([])
        for member in members:
            try:
                reading.files.append(self._read_file(member))
            except MarketdayError as error:
                # Inference of the other kinds also raises UsageError for a file that has none.
                is_question = isinstance(error, UsageError)
                if is_question and self.kind == "prices":
                    raise
                if not zip_members.may_have_prices(member):
                    reading.notes.append(f"{member.name} has no table of prices, and is skipped.")
                elif is_question:
                    raise
                else:
                    reading.unread.append(str(error))
        return reading

    def _read_file(self, file: InputFile) -> ParsedFile:
        document = Document(file.response, packs_rows=not self.has_roles)
        with errors_prefixed(file.name):
            if self.declared:
                guess, page = self._parse_as_declared(document, self.declared)
            else:
                guess = self._infer(document)
                page = self._parse(document, guess.layout)
            doubts = check_cpi(document, guess.layout) if self.kind == "cpi" else []
            if not page.days:
                raise PageError("has a header, but no rows")
            numbers = self._account(document, guess)
            warnings = [*guess.warnings, *doubts, *numbers.warnings]
            warnings += _paging_warnings(document, page)
        log.info("%s: %d rows", file.name, len(page.days))
        return ParsedFile(
            file,
            guess,
            page if self.has_roles else page.packed(),
            numbers,
            list(dict.fromkeys(warnings)),
        )

    def _infer(self, document: Document) -> Guess:
        if self.kind == "rates":
            return infer_rates_layout(document, self.hints)
        if self.kind == "cpi":
            return infer_cpi_layout(document, self.hints)
        return infer_layout(document, self.hints, self.vocabulary)

    def _parse(self, document: Document, layout: Layout) -> ParsedPage:
        return (parse_cpi_page if self.kind == "cpi" else parse_page)(document, layout)

    def _parse_as_declared(
        self, document: Document, declared: DeclaredLayout
    ) -> tuple[Guess, ParsedPage]:
        if self.hints.sheet:
            raise UsageError(
                f"With {option('layout')}, {option('sheet')} can only choose files in a zip. "
                "To read another sheet, edit table.at in the layout."
            )
        try:
            page = self._parse(document, declared.layout)
            self._check_some_row_is_valid(page)
            if self.kind == "prices":
                table = page.layout.table
                opened = document.opened(table.member, table.encoding)
                check_declared(read_tables(opened, page.layout))
        except PageError as error:
            raise _explain_misfit(error, declared) from None
        warnings = list(declared.warnings)
        if codec := page.cells.guessed_codec:  # stored, so that a later detector changes no row
            page = replace(page, layout=declared.with_encoding(codec).layout)
            advice = f"If names look wrong, give {option('encoding')}."
            warnings.append(f"The encoding was detected as {codec}. {advice}")
        others = (
            passed_over(document, page.layout, self.vocabulary) if self.kind == "prices" else ()
        )
        return Guess(page.layout, [], warnings, {}, others, is_complete=True), page

    def _check_some_row_is_valid(self, page: ParsedPage) -> None:
        if self.kind != "prices" or not page.days:
            return
        reasons = []
        for batch in in_batches([Slice("", page, 0, len(page.days))]):
            rows, rejected = clean_slices(batch, "", self.vocabulary)
            if not rows.is_empty():
                return
            reasons.append(rejected["reason"][0])
        raise PageError("has no valid row", detail=reasons[0])

    def _account(self, document: Document, guess: Guess) -> Account:
        if self.kind != "prices":
            return Account(tables=(), counts={}, unread=(), warnings=())
        return account(document, guess, self.vocabulary, has_roles=self.has_roles)


def _explain_misfit(error: PageError, declared: DeclaredLayout) -> MarketdayError:
    """The error of a file that a declared layout cannot read, with the fix."""
    if isinstance(error, EncodingError):
        advice = f"Give its real encoding with {option('encoding')}."
        return MarketdayError(f"It is not valid {error.codec}. {advice}")
    if error.cause in (Cause.TRUNCATED, Cause.OVER_LIMIT, Cause.EMPTY_BODY):
        return error
    return MarketdayError(
        f"The layout {declared.name} does not fit: the file {error.in_full()}. Edit the layout, "
        f"or leave out {option('layout')} to infer one, which `marketday inspect` can save."
    )


def _paging_warnings(document: Document, page: ParsedPage) -> Iterator[str]:
    table = page.layout.table
    if table.format not in _PAGED_FORMATS:
        return
    from marketday.infer_source.sampler import Sample  # slow to import: it needs the HTTP client
    from marketday.paginators.indicators import signs

    opened = document.opened(table.member, table.encoding)
    seen = signs.find_signs(Sample(opened, page, table.format, "utf-8"))
    if seen and seen[0].weight is signs.Weight.STATED:
        yield f"The file seems to be one page of a longer list: it {seen[0].text}."
