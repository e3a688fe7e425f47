"""Cools two copies of a gas of gas.cuf, and saves a picture: python gas.py [FILE]

One has particles that attract each other, and condenses. The other's only repel.
"""

import copy
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import cufc

ROWS, SPACING = 14, 1.8

dynamics = cufc.load(Path(__file__).with_name("gas.cuf")).dynamics
hot = dynamics.gas(width=ROWS * SPACING, law=dynamics.lennard_jones())
hot.x = SPACING * (np.indices((ROWS, ROWS)).reshape(2, -1).T + 0.5)  # allocates on the device
hot.v = np.random.default_rng(1).normal(size=hot.x.shape)

before = hot.energy()
hot.advance(200)
assert abs(hot.energy() - before) < 0.01, "the energy must be conserved"

sticky, bouncy = copy.deepcopy(hot), copy.deepcopy(hot)
bouncy.law = dynamics.soft_spheres()
for gas in (sticky, bouncy):
    gas.dt = 0.01
    for _ in range(20):
        gas.set_temperature(0.35)
        gas.advance(100)

figure = Figure(figsize=(9, 3.3), layout="constrained")
for axes, gas in zip(figure.subplots(1, 3), (hot, sticky, bouncy), strict=True):
    speeds = np.hypot(*gas.v.to_host().T)
    axes.scatter(*gas.x.to_host().T, c=speeds, s=50, cmap="plasma", vmin=0, vmax=2.5)
    axes.set(xlim=(0, gas.width), ylim=(0, gas.width), aspect=1, xticks=[], yticks=[])
    axes.set_title(f"{type(gas.law).__name__}, T = {gas.temperature():.2f}")
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "gas.png")
