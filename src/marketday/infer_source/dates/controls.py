"""Sets a search form's text boxes, check boxes and buttons so that it gives the most rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from marketday.infer_source.dates.comparison import contains, fullest_hit, reply_to, with_request
from marketday.infer_source.dates.menus import Selection
from marketday.infer_source.dates.query import DateProbe
from marketday.infer_source.dates.search_forms import Control, SearchForm
from marketday.infer_source.request_fields import field_named, with_field, without_field
from marketday.sources import RequestTemplate


def widen(probe: DateProbe, form: SearchForm) -> Selection:
    selection = Selection.of(probe)
    for control in form.controls:
        selection = _with_widest(selection, control)
    return _with_widest_button(selection, form.buttons)


def _with_widest(selection: Selection, control: Control) -> Selection:
    probe, name = selection.probe, control.name
    own, request = fullest_hit(probe), probe.query.request
    sent = field_named(request, name)
    is_wide = sent is not None and sent.text == control.wide
    if is_wide and not control.is_check_box:
        return selection
    other = without_field(request, name) if is_wide else with_field(request, name, control.wide)
    reply = reply_to(probe, other, own)
    loses_nothing = contains(probe, reply, [own])
    gains_nothing = not reply.is_hit or contains(probe, own, [reply])
    # With equal rows today, the wider setting may still give more on another day.
    if loses_nothing and not (gains_nothing and is_wide):
        state = "left out" if is_wide else "ticked" if control.is_check_box else "left empty"
        return _changed(selection, other, f'"{name}" is {state}, so that it hides no rows.')
    if control.is_check_box and gains_nothing and not reply.has_other_layout:
        return selection
    advice = (
        "Only the rows for its default are read. List its other values under [each], or write a "
        "second source."
    )
    if control.is_check_box:
        return selection.with_unread(
            f'The check box "{name}" gives other rows when it is changed. {advice}'
        )
    return selection.with_warning(
        f'The box "{name}" keeps its text, because the search fails without it. {advice}'
    )


def _with_widest_button(selection: Selection, buttons: Sequence[Mapping[str, str]]) -> Selection:
    """Buttons that share a name are a menu. Others cannot be pressed in turn."""
    for button in filter(None, buttons):
        probe = selection.probe
        own, request = fullest_hit(probe), probe.query.request
        if all(field_named(request, name) for name in button):
            continue
        for name in {name for other in buttons for name in other}:
            request = without_field(request, name)
        for name, text in button.items():
            request = with_field(request, name, text)
        reply, label = reply_to(probe, request, own), " ".join(filter(None, button.values()))
        if not reply.has_other_layout and (not reply.is_hit or contains(probe, own, [reply])):
            continue
        if contains(probe, reply, [own]):
            selection = _changed(selection, request, f'The button "{label}" gives the most rows.')
        else:
            selection = selection.with_unread(
                f'The button "{label}" gives other rows, which are not read. Write a second '
                f'source that sends "{next(iter(button))}" instead.'
            )
    return selection


def _changed(selection: Selection, request: RequestTemplate, note: str) -> Selection:
    probe = with_request(selection.probe, request)
    return replace(selection, probe=probe, lists=[probe.query]).with_note(note)
