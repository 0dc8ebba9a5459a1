"""Combining forecasts from a frame with gaps.

An expert with no forecast sleeps, and is not marked down for it.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import folkmoot

table = Path(__file__).parent.parent / "polls/approval.csv"
polls = pd.read_csv(table, index_col="date", parse_dates=True)
polls.loc[polls.index < "2018", "you_gov"] = np.nan  # joins late
polls.loc[polls.index.day_of_week >= 5, "gallup"] = np.nan  # takes weekends off
polls.loc[polls.index[-1], "average"] = np.nan  # today's outcome is not known yet

result = folkmoot.forecast(polls, outcome="average")
print(result)
print(polls[["average"]].join(result.to_frame()).tail(3))
print(result.to_frame("weights"))
