"""Writes the cells of a PDF's tables to rows.json. The second argument is pdfplumber's strategy."""

import json
import sys
from pathlib import Path

import pdfplumber

path, strategy = sys.argv[1:]
settings = {"vertical_strategy": strategy, "horizontal_strategy": strategy}
rows = []
with pdfplumber.open(path) as pdf:
    for page in pdf.pages:
        rows += (row for table in page.extract_tables(settings) for row in table)
        page.close()
Path("rows.json").write_text(json.dumps(rows), encoding="utf-8")
