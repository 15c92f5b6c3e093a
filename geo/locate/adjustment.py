"""Corrects cameras so that their views of the same things agree: a small bundle adjustment.

A camera has six corrections: east, north, heading, log height, pitch and roll. Each is the sum of
a part of its own and parts that it shares with its sequence and with all cameras. Every part has
a prior, so with little agreement to go on the recorded pose stands.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsmr

from ..arrays import Floats, Ints, bearing_of, group_sums, length, turn, unit
from ..projection import Noise
from .rays import Cameras, Rays, land

EAST, NORTH, HEADING, HEIGHT, PITCH, ROLL = range(6)

_SEQUENCE_HEADING_DEG = 3.0
_SEQUENCE_TILT_DEG = 1.5
_SHARED_HEIGHT = 0.15
_SHARED_TILT = 0.4
_ENOUGH_MATCHED = 0.2
_OUTLIER_SIGMAS = 1.3
_PRIOR_RAYS = 30


@dataclass(frozen=True)
class Freedom:
    """What may be corrected."""

    noise: Noise
    """How far a single camera's recorded pose is likely to be off."""
    height: bool
    tilt: bool
    """Whether to learn how much of the recorded tilt to apply: none, for a car on a hill."""


def adjust(
    recorded: Cameras,
    current: Cameras,
    rays: Rays,
    group: Ints,
    xy: Floats,
    marking: Noise,
    freedom: Freedom,
) -> Cameras:
    """One robust Gauss-Newton step. Each ray shows the thing at `xy[group]`."""
    residual, by_pose, by_position = _linearise(current, rays, xy[group], marking)
    weight = _trust(residual)
    pose_slopes = _rows(by_pose * weight[:, None, None], rays.camera, len(recorded.xy))
    position_slopes = _rows(by_position * weight[:, None, None], group, len(xy))
    parts = _parts(recorded, freedom, len(np.unique(rays.camera)) / len(recorded.xy))
    applied = (_pose(current) - _pose(recorded)).ravel()
    target = (residual * weight[:, None]).ravel() + pose_slopes @ applied

    count = parts.shape[1]
    system = sparse.block_array(
        [[pose_slopes @ parts, position_slopes], [sparse.eye_array(count), None]], format="csr"
    )
    scale = 1 / np.sqrt(system.power(2).sum(axis=0) + 1e-9)
    system = system @ sparse.diags_array(scale)
    solution = scale * lsmr(system, np.append(target, np.zeros(count)), atol=1e-4, maxiter=60)[0]
    pose = _pose(recorded) + (parts @ solution[:count]).reshape(-1, 6)
    return replace(
        recorded,
        xy=pose[:, [EAST, NORTH]],
        heading=pose[:, HEADING],
        height=np.exp(pose[:, HEIGHT]),
        pitch=pose[:, PITCH],
        roll=pose[:, ROLL],
    )


def triangulate(cameras: Cameras, rays: Rays, group: Ints, xy: Floats, noise: Noise) -> Floats:
    """Move each thing to where its rays' angles fit best.

    Averaging ground points pulls a thing towards the cameras, since a ray that falls short
    looks more certain than one that falls long.
    """
    residual, _, slopes = _linearise(cameras, rays, xy[group], noise)
    weighted = slopes * _trust(residual)[:, None, None] ** 2
    normal = group_sums(group, np.einsum("nki,nkj->nij", weighted, slopes), len(xy))
    pull = group_sums(group, np.einsum("nki,nk->ni", weighted, residual), len(xy))
    return xy + np.linalg.solve(normal, pull[..., None])[..., 0].clip(-1, 1)


def without_bias(cameras: Cameras, rays: Rays, xy: Floats, everyone: Rays) -> Rays:
    """`everyone`, less the errors that recur in `rays`, which show the things at `xy`.

    A detector that answers on a coarse grid errs alike all along each row and each column.
    """
    misses = _misses(cameras, rays, xy).clip(-3, 3)

    def usual(miss: Floats, place: Floats, wanted: Floats) -> Floats:
        places, number = np.unique(np.append(place, wanted), return_inverse=True)
        own, count = number[: len(place)], len(places)
        mean = group_sums(own, miss, count) / (np.bincount(own, None, count) + _PRIOR_RAYS)
        return mean[number[len(place) :]]

    return replace(
        everyone,
        x=everyone.x - usual(misses[:, 0], rays.x, everyone.x) / 360,
        y=everyone.y - usual(misses[:, 1], rays.y, everyone.y) / 180,
    )


def _misses(cameras: Cameras, rays: Rays, xy: Floats) -> Floats:
    """By how many degrees each ray passes to the right of its thing, and below it."""
    landings, step = land(rays, cameras), xy - cameras.xy[rays.camera]
    depression = np.degrees(np.arctan2(cameras.height[rays.camera], length(step)))
    return np.column_stack(
        [turn(landings.bearing - bearing_of(step)), landings.depression - depression]
    )


def _trust(residual: Floats) -> Floats:
    return (1 + (residual**2).sum(axis=1) / (2 * _OUTLIER_SIGMAS**2)) ** -0.5


def _pose(cameras: Cameras) -> Floats:
    height = np.log(cameras.height)
    return np.column_stack([cameras.xy, cameras.heading, height, cameras.pitch, cameras.roll])


def _linearise(
    cameras: Cameras, rays: Rays, xy: Floats, marking: Noise
) -> tuple[Floats, Floats, Floats]:
    """Each ray's miss in bearing and depression, and their slopes, in standard deviations."""
    height = cameras.height[rays.camera]
    step = xy - cameras.xy[rays.camera]
    range_m, bearing = np.maximum(length(step), 1.0), bearing_of(step)
    across = np.degrees(1 / range_m)
    along = np.degrees(height / (range_m**2 + height**2))
    by_position = np.stack(
        [unit(bearing + 90) * across[:, None], -unit(bearing) * along[:, None]], axis=1
    )
    right, ahead = unit(bearing - cameras.heading[rays.camera]).T
    by_pose = np.zeros((len(rays), 2, 6))
    by_pose[:, :, [EAST, NORTH]] = -by_position
    by_pose[:, 0, HEADING] = -1
    by_pose[:, 1, HEIGHT] = along * range_m
    by_pose[:, 1, PITCH] = ahead
    by_pose[:, 1, ROLL] = -right
    sigma = np.column_stack(
        [marking.across(range_m) * across, marking.along(range_m, height) * along]
    )
    return (
        _misses(cameras, rays, xy) / sigma,
        by_pose / sigma[..., None],
        by_position / sigma[..., None],
    )


def _rows(slopes: Floats, owner: Ints, owners: int) -> sparse.csr_array:
    """Two rows for each ray, with its slopes in its owner's columns."""
    count, _, width = slopes.shape
    blocks = sparse.bsr_array((slopes, owner, np.arange(count + 1)), (2 * count, width * owners))
    return blocks.tocsr()


def _parts(cameras: Cameras, freedom: Freedom, matched: float) -> sparse.csr_array:
    """Turns parts, each of unit variance, into the six corrections of every camera.

    `matched` is the share of cameras that see something that another sees. A few chance matches
    must not set the height of all the others.
    """
    noise, count = freedom.noise, len(cameras.xy)
    own = [noise.position_m] * 2 + [noise.bearing_deg, noise.height_share]
    own += [noise.depression_deg] * 2
    columns = [sparse.diags_array(np.tile(own, count))]

    def shared(by: Ints, effects: dict[int, Floats | float]) -> None:
        rows = np.concatenate([np.arange(count) * 6 + which for which in effects])
        sizes = np.concatenate([np.broadcast_to(size, count) for size in effects.values()])
        shape = (6 * count, by.max() + 1)
        columns.append(sparse.coo_array((sizes, (rows, np.tile(by, len(effects)))), shape))

    shared(cameras.sequence, {HEADING: _SEQUENCE_HEADING_DEG})
    shared(cameras.sequence, {PITCH: _SEQUENCE_TILT_DEG})
    shared(cameras.sequence, {ROLL: _SEQUENCE_TILT_DEG})
    say_for_all = min(matched / _ENOUGH_MATCHED, 1.0)
    for by, say in (cameras.sequence, 1.0), (np.zeros(count, np.intp), say_for_all):
        if freedom.height:
            shared(by, {HEIGHT: _SHARED_HEIGHT * say})
        if freedom.tilt:
            shared(by, {PITCH: cameras.pitch * _SHARED_TILT, ROLL: cameras.roll * _SHARED_TILT})
    return sparse.hstack(columns, format="csr")
