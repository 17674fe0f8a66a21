"""Writes a CSV file as a workbook, with pandas or with Polars. Both use XlsxWriter."""

import sys

library, source, target = sys.argv[1:]
if library == "pandas":
    import pandas

    pandas.read_csv(source, parse_dates=["date"]).to_excel(target, index=False)
else:
    import polars

    polars.read_csv(source, try_parse_dates=True).write_excel(target)
