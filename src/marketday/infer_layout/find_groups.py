"""Decides what a table's headings give to the rows below them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from marketday.clean import find_dates
from marketday.extract.grid import Emphasis
from marketday.extract.headings import bullet_of, ends_varieties, find_headings, split_unit
from marketday.infer_layout import find_region, header_words
from marketday.infer_layout.column_profile import product_in
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.header_parts import STAGES

_MANY_HEADINGS = 4

_Groups = Mapping[str, Sequence[str]]
"""The names in the product column below each heading."""


def find_groups(draft: LayoutDraft) -> None:
    profile = draft.profile
    headings = find_headings(profile.rows)
    if profile.across and (roles := profile.across.row_roles):
        headings = {
            n: text for n, text in headings.items() if profile.rows[n].index(text) != roles.index
        }
    if not headings or profile.depth is None or len(headings) > len(profile.rows) * 0.6:
        return
    names = [*headings.values()]
    if _has_only_varieties(draft, names):
        fields = {name: column for name, column in profile.fields.items() if name != "product"}
        draft.profile = replace(profile, fields=fields)
    groups = _names_by_heading(draft, headings)
    # In a sheet, a product that has no price looks just like a heading.
    stand_out = all(
        len(profile.rows[n]) == 1 or isinstance(t, Emphasis) for n, t in headings.items()
    )
    others = [name for group in groups.values() for name in group]
    stand_out |= all(map(_has_capitals_only, names)) and not any(map(_has_capitals_only, others))
    stand_out = stand_out and min(headings) < len(profile.rows) - 1
    products = _product_headings(draft, groups)
    are_products = len(products) >= 0.5 * len(groups) > 0 and (stand_out or 0 in headings)
    skipped = [name for name in names if header_words.names_other_figures(name)]
    field = "category" if len(skipped) == len(names) else _field(draft, names, groups)
    if field in ("category", "spec") and find_region.are_regions(draft, headings):
        field = "region"
    if field == "category" and not (stand_out or are_products or skipped):
        has_sections = profile.candidate.grid.rows.count(profile.header) > 1
        is_first = 0 in headings or has_sections
        if not is_first or sum(map(bool, map(draft.vocabulary.commodity, names))) > len(names) / 4:
            return
    draft.table["groups"] = field
    draft.explain(
        "table.groups", f"A row with one cell gives the {field} of the rows below it", names[0]
    )
    if skipped:
        draft.table["skip_groups"] = skipped
        draft.explain("table.skip_groups", "Some groups of rows are not prices", skipped[0])
    if field == "category" and products and (stand_out or are_products):
        is_usual = len(products) >= max(_MANY_HEADINGS, 0.6 * len(groups))
        is_usual |= len(products) == len(groups) > 1
        draft.table["varieties"] = is_usual or products
        categories = [h for h in groups if h not in products and _known(draft, groups[h]) > 0.5]
        if is_usual and (
            categories := [h for h in categories if not draft.vocabulary.commodity(h)]
        ):
            draft.table["categories"] = categories
        sentence = "A heading that names a product has its varieties below it"
        draft.explain("table.varieties", sentence, products[0])
    if units := [unit for name in names if name not in skipped and (unit := split_unit(name)[1])]:
        draft.table["heading_units"] = True
        draft.explain("table.heading_units", "A heading's unit applies below it", units[0])


def _has_capitals_only(name: str) -> bool:
    return split_unit(name)[0].isupper()


def _names_by_heading(draft: LayoutDraft, headings: Mapping[int, str]) -> _Groups:
    groups, heading = defaultdict[str, list[str]](list), ""
    column = draft.profile.fields.get("product")
    for n, name in enumerate(draft.profile.cells(column) if column else ()):
        if n in headings:
            heading = split_unit(headings[n])[0]
        elif heading and not ends_varieties(name, next(iter(groups[heading]), name)):
            groups[heading].append(name)
    return groups


def _product_headings(draft: LayoutDraft, groups: _Groups) -> list[str]:
    """Those whose rows name no product, if the heading does or the same names recur elsewhere."""
    vocabulary, column = draft.vocabulary, draft.profile.fields.get("product")
    has_plain_rows = column and column.share(bullet_of) < 0.95  # so a bullet marks a variety
    uses = Counter(name for names in groups.values() for name in set(names))
    return [
        heading
        for heading, names in groups.items()
        if (has_plain_rows and bullet_of(names[0]))
        or (
            _known(draft, names) < (0.7 if vocabulary.commodity(heading) else 0.34)
            and (product_in(heading, vocabulary) or any(uses[name] > 1 for name in names))
        )
    ]


def _known(draft: LayoutDraft, names: Sequence[str]) -> float:
    """The share of the names that mention a known product."""
    return sum(bool(product_in(name, draft.vocabulary)) for name in names) / len(names)


def _has_only_varieties(draft: LayoutDraft, names: Sequence[str]) -> bool:
    """Whether the groups are the products, and the product column really has varieties."""
    column = draft.profile.fields.get("product")
    if not column or column.meanings != {"variety"} or "product" in draft.hints.columns:
        return False
    known = sum(bool(draft.vocabulary.commodity(name)) for name in names) / len(names)
    return known > max(column.products, 0.5) and 0 in find_headings(draft.profile.rows)


def _field(draft: LayoutDraft, names: Sequence[str], groups: _Groups) -> str:
    across = draft.profile.across
    taken = {*draft.profile.fields, *draft.columns, across and across.field}
    has_dates = any("date" in column.meanings for column in draft.profile.columns)
    if not has_dates and all(any(f.has_year for f in find_dates(name)) for name in names):
        return "date"
    if "product" not in taken and any(product_in(name, draft.vocabulary) for name in names):
        has_names = any(column.mentions_products >= 0.25 for column in draft.profile.columns)
        return "category" if has_names else "product"
    meanings = [header_words.meanings(name) for name in names]
    if all(found & STAGES for found in meanings):
        return "spec"
    products = [n for group in groups.values() for n in set(group) if draft.vocabulary.commodity(n)]
    is_repeated = len(products) >= max(4, 1.5 * len(set(products)))
    if "market" not in taken and (is_repeated or all("market" in found for found in meanings)):
        return "market"
    return "spec" if is_repeated else "category"
