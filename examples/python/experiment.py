"""Hu, Bordignon, Vlaski and Sayed's experiment, in theory and simulated.

Errors fall fastest when every agent has an equal say.
"""

from pathlib import Path
from statistics import mean

import folkmoot

study = Path(__file__).parent.parent / "optimal-policies.toml"
theory = folkmoot.analyze(study)
simulation = folkmoot.simulate(study, trials=20_000)

ceiling = theory.exponent_ceiling
print(f"No policy's error exponent can be above {ceiling:.4f}. At delta = 0.01:")
for predicted, measured in zip(theory.runs, simulation.runs, strict=True):
    if predicted["delta"] == 0.01:
        print(
            f"{predicted['policy']:>10}: exponent {predicted['exponent']:.4f}, "
            f"simulated error {mean(measured['error']):.4f}"
        )

simulation.save("results/experiment")
