"""Drives the kernel of heat.cuf from Python, and saves a picture: python heat.py [FILE]"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.textpath import TextPath

import cufc

WIDTH, HEIGHT, BLOCK = 512, 256, (32, 8)
GRID = WIDTH // BLOCK[0], HEIGHT // BLOCK[1]


def hot_letters():
    """A plate with cold edges, which is hot where a word is written on it."""
    points = np.indices((WIDTH + 2, HEIGHT + 2)).reshape(2, -1).T
    outlines = TextPath((45, 60), "cufc", size=200)
    return outlines.contains_points(points).reshape(WIDTH + 2, HEIGHT + 2).astype("f8")


heat = cufc.load(Path(__file__).with_name("heat.cuf")).heat
u = cufc.to_device(hot_letters())
v = cufc.zeros(u.shape)

figure = Figure(figsize=(9, 1.8), layout="constrained")
steps = 0
for axes, goal in zip(figure.subplots(1, 3), (0, 200, 1500), strict=True):
    while steps < goal:
        heat.step[GRID, BLOCK](v, u, 0.2)
        u, v, steps = v, u, steps + 1
    axes.imshow(u.to_host().T, origin="lower", cmap="inferno", vmin=0, vmax=1)
    axes.set(title=f"step {steps}, energy {heat.energy(u):,.0f}", xticks=[], yticks=[])
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "heat.png")
