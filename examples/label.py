"""Stand in for the people who label: fill in a to-label.csv from the synthetic survey.

usage: python examples/label.py TO_LABEL_CSV
"""

import sys
from pathlib import Path

import pandas as pd

SURVEY = Path(__file__).parent / "synthetic" / "survey.csv"
POINT = ["true_lat", "true_lon"]

if __name__ == "__main__":
    path = sys.argv[1]
    sheet = pd.read_csv(path, dtype=str, keep_default_na=False)
    survey = pd.read_csv(SURVEY, dtype=str, index_col="id")
    sheet[POINT] = survey.loc[sheet["id"], POINT].to_numpy()
    sheet.to_csv(path, index=False)
