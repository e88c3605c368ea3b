#!/usr/bin/env python3
"""Stands in for a simulator: reads an input file, and prints a cantilever's mass and limits."""

import configparser
import json
import sys

deck = configparser.ConfigParser()
deck.read(sys.argv[1])
width, height, length, load = (
    deck.getfloat("beam", name) for name in ("width_mm", "height_mm", "length_mm", "load_n")
)
if height > 8 * width:
    sys.exit("solver: no convergence, the section buckles sideways")

stress = 6 * load * length / (width * height**2)
deflection = 4 * load * length**3 / (210_000 * width * height**3)
mass = 7.85e-6 * width * height * length
print(f"stress {stress:.1f} MPa, deflection {deflection:.2f} mm")
print(json.dumps({"fitness": mass, "constraints": [stress / 160 - 1, deflection / 5 - 1]}))
