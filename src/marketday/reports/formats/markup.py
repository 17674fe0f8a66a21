"""The Jinja templates of the HTML page and of Word's XML. They escape all text."""

from typing import Final

from jinja2 import Environment, PackageLoader, StrictUndefined

from marketday.reports.document import Document, format_cell
from marketday.reports.formats.charts import description
from marketday.reports.formats.layout import MAX_UNSPLIT_ROWS, PALETTES, direction
from marketday.reports.formats.text import LOCALES, Labels

_TEMPLATES: Final = Environment(
    loader=PackageLoader("marketday.reports.formats"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(
    description=description,
    direction=direction,
    format_cell=format_cell,
    MAX_UNSPLIT_ROWS=MAX_UNSPLIT_ROWS,
)


def markup(name: str, document: Document, **values: object) -> str:
    language = document.language
    return _TEMPLATES.get_template(name).render(
        document=document,
        chinese=language == "zh",
        locale=LOCALES[language],
        colours=PALETTES[language],
        words=Labels(language),
        **values,
    )
