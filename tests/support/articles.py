"""Writes documents into the folder `articles`."""

import json
from pathlib import Path


def text_of(name, body="Text.", **fields):
    front = {
        "doc_id": name,
        "title": "Note",
        "url": f"/articles/{name}.html",
        "section": "notes",
        "tags": [],
        "identifiers": [],
        "visibility": "public",
        "revision": 1,
        "modified": "2025-06-30",
    }
    return f"---\n{json.dumps(front | fields)}\n---\n{body}\n"


def write(name, body="Text.", within=Path("articles"), **fields):
    within.mkdir(exist_ok=True)
    path = within / f"{name}.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text_of(path.stem, body, **fields), encoding="utf-8")
    return path
