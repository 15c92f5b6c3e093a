"""Cameras and their sightings as arrays in a local frame: what fusion works on."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from ..arrays import Bools, Floats, Ints, Texts, group_sums, unit
from ..projection import Noise, ground_range, level_ray

MAX_RANGE_M = 35.0


@dataclass(frozen=True)
class Cameras:
    xy: Floats
    heading: Floats
    """In the frame's own north."""
    pitch: Floats
    roll: Floats
    height: Floats
    sequence: Ints
    years: Floats
    """When it was taken; NaN if unknown."""
    extent: Floats
    """The picture's left, top, right and bottom, as fractions of its sphere."""


@dataclass(frozen=True)
class Rays:
    row: Ints
    """Position in the table of sightings."""
    camera: Ints
    x: Floats
    y: Floats
    label: Texts
    score: Floats
    strength: Floats
    """Log-odds of the score, less those of its label's threshold: flagged from zero up."""

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, which: Bools | Ints) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))


@dataclass(frozen=True)
class Landings:
    """Where each ray meets the ground."""

    bearing: Floats
    depression: Floats
    range_m: Floats
    """NaN for a ray at or above the horizon."""
    xy: Floats


@dataclass(frozen=True)
class Estimates:
    """Positions with their uncertainty. A symmetric matrix is a row: east, mixed, north."""

    xy: Floats
    information: Floats
    """The inverse of the covariance."""

    def combined(self, group: Ints, count: int) -> "Estimates":
        """Each group's most likely position. Rays that cross pin each other's range."""
        information = group_sums(group, self.information, count)
        pull = group_sums(group, times(self.information, self.xy), count)
        return Estimates(times(inverse(information), pull), information)

    def __getitem__(self, which: Bools | Ints) -> "Estimates":
        return Estimates(self.xy[which], self.information[which])


def land(rays: Rays, cameras: Cameras) -> Landings:
    camera = rays.camera
    azimuth, depression = level_ray(rays.x, rays.y, cameras.pitch[camera], cameras.roll[camera])
    bearing = azimuth + cameras.heading[camera]
    range_m = ground_range(depression, cameras.height[camera])
    xy = cameras.xy[camera] + unit(bearing) * range_m[:, None]
    return Landings(bearing, depression, range_m, xy)


def estimate(rays: Rays, cameras: Cameras, noise: Noise) -> Estimates:
    """An ellipse for each ray, long in the direction of view. All rays must meet the ground."""
    landings = land(rays, cameras)
    along = noise.along(landings.range_m, cameras.height[rays.camera]) ** -2
    across = noise.across(landings.range_m) ** -2
    east, north = unit(landings.bearing).T
    information = [
        along * east**2 + across * north**2,
        (along - across) * east * north,
        along * north**2 + across * east**2,
    ]
    return Estimates(landings.xy, np.column_stack(information))


def inverse(matrix: Floats) -> Floats:
    east, mixed, north = matrix.T
    return np.column_stack([north, -mixed, east]) / (east * north - mixed**2)[:, None]


def times(matrix: Floats, xy: Floats) -> Floats:
    east, mixed, north = matrix.T
    return np.column_stack(
        [east * xy[:, 0] + mixed * xy[:, 1], mixed * xy[:, 0] + north * xy[:, 1]]
    )
