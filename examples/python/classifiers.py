"""A scikit-learn classifier on each axis of a smart watch, fused over a NetworkX graph."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

import folkmoot

train, test = (pd.read_csv(Path(__file__).parent.parent / f"smart-watch/{name}.csv") for name in ("train", "test"))
sensors = list(train.columns.drop(["time", "activity"]))

classifiers = [KNeighborsClassifier(100).fit(train[[sensor]], train["activity"]) for sensor in sensors]
evidence = folkmoot.log_likelihoods(classifiers, [test[[sensor]] for sensor in sensors], train_labels=train["activity"])

detector = folkmoot.Detector(sensors, classifiers[0].classes_, graph=nx.cycle_graph(sensors), delta=0.1)
decisions = np.array([detector.step(row) for row in evidence])

for sensor, classifier, decided in zip(sensors, classifiers, decisions.T, strict=True):
    alone, fused = classifier.score(test[[sensor]], test["activity"]), np.mean(decided == test["activity"])
    print(f"{sensor:>8}: {alone:.1%} right from one reading, and {fused:.1%} in the network")
