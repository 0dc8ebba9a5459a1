"""A scikit-learn classifier on each axis of a watch, fused over a NetworkX graph."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

import folkmoot

folder = Path(__file__).parent.parent / "smart-watch"
train = pd.read_csv(folder / "train.csv")
test = pd.read_csv(folder / "test.csv")
sensors = list(train.columns.drop(["time", "activity"]))

# Each classifier sees only its own sensor.
classifiers = []
readings = []
for sensor in sensors:
    classifier = KNeighborsClassifier(100).fit(train[[sensor]], train["activity"])
    classifiers.append(classifier)
    readings.append(test[[sensor]])

# The training labels give the class priors, which a likelihood must not contain.
evidence = folkmoot.log_likelihoods(
    classifiers, readings, train_labels=train["activity"]
)

activities = classifiers[0].classes_
ring = nx.cycle_graph(sensors)
detector = folkmoot.Detector(sensors, activities, graph=ring, delta=0.1)
decisions = np.array([detector.step(row) for row in evidence])

for agent, sensor in enumerate(sensors):
    alone = classifiers[agent].score(readings[agent], test["activity"])
    fused = np.mean(decisions[:, agent] == test["activity"])
    print(
        f"{sensor:>8}: {alone:.1%} right from one reading, "
        f"and {fused:.1%} in the network"
    )
