"""Endless grain, for asphalt, grass, leaves and clouds."""

from functools import cache

import numpy as np

from .style import Floats

_SIDE = 512


@cache
def _tile(smoothness: float) -> Floats:
    frequency = np.hypot(np.fft.fftfreq(_SIDE)[:, None], np.fft.rfftfreq(_SIDE))
    spectrum = np.fft.rfft2(np.random.default_rng(0).normal(size=(_SIDE, _SIDE)))
    tile = np.fft.irfft2(spectrum / (frequency + 4 / _SIDE) ** smoothness)
    return ((tile - tile.mean()) / tile.std()).astype(np.float32).ravel()


def noise(x: Floats, y: Floats, cell: float, smoothness: float = 1.0) -> Floats:
    """Values of mean 0 and deviation 1, whose finest detail is `cell` wide."""
    column = (x * (1 / cell)).astype(np.int32) & (_SIDE - 1)
    row = (y * (1 / cell)).astype(np.int32) & (_SIDE - 1)
    return _tile(smoothness).take(row * _SIDE + column)
