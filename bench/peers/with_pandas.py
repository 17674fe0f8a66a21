"""Loads a CSV file into the table `loaded` with pandas. The arguments are the file and the URL."""

import sys

import pandas as pd

path, url = sys.argv[1:]
engine = url.replace("postgresql://", "postgresql+psycopg://")
pd.read_csv(path, parse_dates=["date"]).to_sql("loaded", engine, index=False, chunksize=20_000)
