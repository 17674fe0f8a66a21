"""Opens a document for inference, recognises its format, and lists its candidate tables."""

import logging
import re
from collections.abc import Iterable
from typing import NamedTuple

from marketday.errors import UsageError, suggestion
from marketday.extract import Document, encoding
from marketday.extract.cells import all_tables
from marketday.extract.formats import registry
from marketday.extract.formats.base import Candidate, Format
from marketday.extract.grid import header_key, is_title_row
from marketday.extract.table_spec import TableSpec
from marketday.infer_layout.hints import Hints, NoPrices
from marketday.option_names import option

log = logging.getLogger(__name__)

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_HEAD_LENGTH = 20_000


class Decoded(NamedTuple):
    document: Document
    setting: str | None = None
    """The value for `table.encoding`, if the layout needs one."""
    note: str | None = None
    warnings: tuple[str, ...] = ()


def choose_encoding(document: Document, hints: Hints) -> Decoded:
    """Uses the user's encoding, or else the declared one if it fits, or else a detected one."""
    if document.is_binary:
        return Decoded(document)
    setting, warnings = hints.encoding, []
    advice = f"If names look wrong, give {option('encoding')}."
    if setting in (None, encoding.AUTO):
        content, content_type = document.content, document.response.header("Content-Type")
        codec = Document(document.response, encoding.AUTO).codec
        if codec != (encoding.declared(content, content_type) or "utf-8"):
            # A file's layout names the codec, so that a later detector cannot change its rows.
            # A site's other pages may be in other encodings.
            setting = codec if document.is_file else encoding.AUTO
            if codec != "utf-8":
                sample = _sample_words(content, codec)
                warnings.append(
                    f'The encoding was detected as {codec}. It gives "{sample}". {advice}'
                )
    if setting:
        document = document.opened(encoding=setting)
    if invalid := sum(part.count("\ufffd") for part in document.text_parts()):
        warnings.append(f'Unreadable characters, shown as "\ufffd": {invalid:,}. {advice}')
    log.info("reading the text as %s", document.codec)
    is_default = document.codec == "utf-8" and not setting
    note = None if is_default else f"The text is in {document.codec}"
    return Decoded(document, setting, note, tuple(warnings))


def recognise_format(document: Document) -> Format:
    """Decides by the content, not by the file's name."""
    if format := registry.find_binary_format(document.content):
        return format
    head = document.head(_HEAD_LENGTH).lstrip()[:_HEAD_LENGTH]
    if not head:
        raise NoPrices("No prices were found: it is empty.")
    if len(_CONTROL.findall(head)) > len(head) / 50:
        raise NoPrices(
            "No prices were found: it is neither text nor a spreadsheet. "
            f"If it is UTF-16 text, give {option('encoding', 'utf-16')} or utf-16-be."
        )
    return registry.find_text_format(head)


def list_candidates(document: Document, format: Format, hints: Hints) -> Iterable[Candidate]:
    """Every table, or only those of the sheet that the user chose."""
    found = [*format.candidates(document)]
    if is_chosen := format.has_sheets and hints.sheet:
        found = _chosen_sheets([*found, *format.hidden_candidates(document)], is_chosen)
    if not (format.has_sections and any(any(map(any, c.grid.rows)) for c in found)):
        return found
    settings = {key: value for key, value in found[0].settings.items() if key != "at" or is_chosen}
    grids = all_tables(document, TableSpec.model_validate({"format": format.name, **settings}))
    # The next issue of a file with a title may have another table below, with its own title.
    is_titled = document.is_file and is_title_row(next(filter(any, grids[0].rows), ()))
    if len(grids) == 1 and not (grids[0].context or is_titled or document.is_listed):
        return [c for c in found if c.grid.title == grids[0].title]
    return [Candidate(grid, {**settings, "matching": True}) for grid in grids]


def _chosen_sheets(sheets: list[Candidate], wanted: str) -> list[Candidate]:
    named = [sheet for sheet in sheets if header_key(sheet.grid.title) == header_key(wanted)]
    numbered = sheets[int(wanted) - 1 : int(wanted)] if wanted.isdecimal() else []
    if not (named or numbered):
        advice = suggestion(wanted, (sheet.grid.title for sheet in sheets))
        raise UsageError(f'{option("sheet")}: there is no sheet "{wanted}". {advice}')
    return named or numbered


def _sample_words(content: bytes, codec: str) -> str:
    """The first few non-ASCII words, from which a user can see whether the codec is right."""
    words = re.findall(r"\w+|\S", content[: 2**16].decode(codec, "replace"))
    return " ".join([word for word in dict.fromkeys(words) if not word.isascii()][:4])[:40]
