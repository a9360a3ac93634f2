"""Intervals for a share of patients."""

import numpy as np

from riskcore.arrays import Floats

Z = 1.959963984540054  # of a two-sided 95% interval


def wilson(rate: Floats, patients: Floats) -> tuple[Floats, Floats]:
    """Wilson's 95% interval for each rate. It runs from 0 to 1 where there are no patients."""
    centre = (patients * rate + Z**2 / 2) / (patients + Z**2)
    half = Z * np.sqrt((patients * rate * (1 - rate)).clip(0) + Z**2 / 4) / (patients + Z**2)
    return (centre - half).clip(0, 1), (centre + half).clip(0, 1)
