"""Hu, Bordignon, Vlaski and Sayed's experiment: errors fall fastest when every agent has an equal say."""

from pathlib import Path

import folkmoot

study = Path(__file__).parent.parent / "optimal-policies.toml"
theory = folkmoot.analyze(study)
simulation = folkmoot.simulate(study, trials=20_000)

print(f"No policy's error exponent can be above {theory.exponent_ceiling:.4f}. At delta = 0.01:")
for predicted, measured in zip(theory.runs, simulation.runs, strict=True):
    if predicted["delta"] == 0.01:
        error = sum(measured["error"]) / len(measured["error"])
        print(f"{predicted['policy']:>10}: exponent {predicted['exponent']:.4f}, simulated error {error:.4f}")

simulation.save("results/experiment")
