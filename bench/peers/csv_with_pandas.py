"""Reads a CSV file of prices with pandas, and prints its rows and their sum. It stores nothing."""

import sys

import pandas as pd

prices = pd.read_csv(sys.argv[1], parse_dates=["date"]).sort_values("date")
print(len(prices), f"{prices['avg'].sum():.2f}")
