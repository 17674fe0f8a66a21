"""Gives rows a field from the request, such as the date, where the page does not show it."""

from dataclasses import replace

from marketday.extract.layout import Pick
from marketday.fields import FieldName
from marketday.infer_layout import Guess


def with_value(guess: Guess, field: FieldName, placeholder: str, reason: str) -> Guess:
    return with_pick(guess, field, Pick(text=placeholder), reason)


def with_pick(guess: Guess, field: FieldName, new: Pick, reason: str) -> Guess:
    """Also drops what the guess said about that field's earlier source."""
    layout, old = guess.layout, guess.layout.values.get(field)
    more = tuple(
        part.model_copy(update={"values": {**part.values, field: new}})
        if field not in part.columns and part.values.get(field) == old
        else part
        for part in layout.more
    )
    stale = (f"{field} is taken from", f"The page shows no {field}")
    return replace(
        guess,
        layout=layout.model_copy(update={"values": {**layout.values, field: new}, "more": more}),
        notes=[*(note for note in guess.notes if not note.startswith(stale)), reason],
        warnings=[warning for warning in guess.warnings if not warning.startswith(stale)],
        comments={**guess.comments, f"values.{field}": reason},
    )
