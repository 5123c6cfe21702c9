"""What was done with a dataset, kept as data so that it can be said in any language."""

import json
from collections.abc import Container, Hashable, Iterable, Mapping
from typing import Any

from biasvar.text.words import IN_NOTES, Words

Note = dict[str, Any]  # `key` names its message, and the rest fills it
MOST_NAMES = 100
NOTES = (("en", IN_NOTES),)  # the messages that a stored note uses


def note(key: str, names: Iterable[str] | None = None, **values: object) -> Note:
    if names is not None:
        listed = list(names)
        values |= {"names": listed[:MOST_NAMES], "more": max(len(listed) - MOST_NAMES, 0)}
    return {"key": key, **values}


def list_input_notes(refused_inputs: Mapping[str, str]) -> list[Note]:
    """`refused_inputs` has each estimator's label, with its `refused_input`."""
    return [
        note(f"refused_{part}", labels)
        for part in ("features", "labels")
        if (labels := [label for label, refused in refused_inputs.items() if part in refused])
    ]


def as_attributes(notes: list[Note]) -> dict[str, str]:
    """A result holds them as data, and in English for whoever opens the file."""
    if not notes:
        return {}
    stored = json.dumps(notes, ensure_ascii=False)
    return {"notes": "\n".join(sentences(Words(), notes)), "note_data": stored}


def notes_of(attrs: Mapping[Hashable, Any]) -> list[Note]:
    return list(json.loads(attrs.get("note_data", "[]")))


def sentences(
    words: Words, notes: list[Note], most_names: int = MOST_NAMES, without: Container[str] = ()
) -> list[str]:
    texts = []
    for fields in map(dict, notes):
        if "names" in fields:
            fields["names"] = words.listed(fields["names"] + [""] * fields["more"], most_names)
        if fields["key"] not in without:
            texts.append(words(f"notes.{fields['key']}", **fields))
    return texts
