"""Which cameras had a clear view of which places."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ...vocabulary import CURB, OCCLUSION
from ..arrays import Bools, Floats, Ints, bearing_of, group_max, pairs_between, turn, unit
from ..places.views import REACH_M, clarity, in_frame
from .fusion import Fused
from .rays import MAX_RANGE_M, Cameras, Rays, land

_HALF_WIDTH_M = 2.0
_HALF_ANGLE_DEG = (8.0, 30.0)
"""The least and the most by which a sighting may pass a place and still be in line with it."""
_SLOPE_DEG = 7.0
"""How far above or below its place a sighting may lie: streets are not level, nor maps exact."""
_SAME_CURB_M = 5.0
_ASIDE_DEG = 1.0


@dataclass(frozen=True)
class Sightlines:
    """One row for each place and camera whose frame holds it, within reach."""

    place: Ints
    camera: Ints
    range_m: Floats
    bearing: Floats
    depression: Floats
    unhidden: Floats
    """From 1, with nothing in the way, to 0."""

    @property
    def clarity(self) -> Floats:
        return clarity(self.range_m) * self.unhidden

    def show(self, rays: Rays, cameras: Cameras) -> Bools:
        """Whether the picture flags one of these sightings at the place."""
        rays = rays[rays.strength >= 0]
        look, ray = _in_line(self.camera, self.bearing, self.range_m, rays, cameras)
        at_place = abs(land(rays, cameras).depression[ray] - self.depression[look]) < _SLOPE_DEG
        return group_max(look, at_place, len(self.place)) > 0


def look_at(xy: Floats, cameras: Cameras, rays: Rays) -> Sightlines:
    """Of the `rays`, those that mark an obstacle hide what is in line with them."""
    place, camera, range_m = pairs_between(xy, cameras.xy, REACH_M)
    bearing = bearing_of(xy[place] - cameras.xy[camera])
    depression = np.degrees(np.arctan2(cameras.height[camera], range_m))
    y, extent = 0.5 + depression / 180, cameras.extent[camera]
    framed = in_frame(bearing - cameras.heading[camera], extent)
    framed &= (extent[:, 1] <= y) & (y <= extent[:, 3])
    place, camera, range_m = place[framed], camera[framed], range_m[framed]
    bearing, depression = bearing[framed], depression[framed]

    # An obstacle is marked above the ground, so the range of its ray says little.
    obstacles = rays[rays.label == OCCLUSION]
    look, obstacle = _in_line(camera, bearing, range_m, obstacles, cameras)
    hidden = group_max(look, expit(2 * obstacles.strength[obstacle] + 1.5), len(camera))
    return Sightlines(place, camera, range_m, bearing, depression, 1 - hidden)


def curb_followed(fused: Fused, rays: Rays) -> Floats:
    """For each thing, how many meters a picture traces the curb to both its left and its right.

    A car or the edge of the frame cuts that short. Only sightings of one picture are compared, so
    a wrong pose or a misplaced corner does no harm.
    """
    curbs = rays[(rays.label == CURB) & (rays.strength >= 0)]
    curbs = curbs[land(curbs, fused.cameras).range_m < MAX_RANGE_M]
    own, traced = land(fused.rays, fused.cameras), land(curbs, fused.cameras)
    ray, curb, distance = pairs_between(
        np.column_stack([own.xy, fused.rays.camera * 2 * _SAME_CURB_M]),
        np.column_stack([traced.xy, curbs.camera * 2 * _SAME_CURB_M]),
        _SAME_CURB_M,
    )
    aside = turn(traced.bearing[curb] - own.bearing[ray])
    left, right = (
        group_max(ray, distance * (side * aside > _ASIDE_DEG), len(fused.rays)) for side in (-1, 1)
    )
    return group_max(fused.group, np.minimum(left, right), len(fused.xy))


def _in_line(
    camera: Ints, bearing: Floats, range_m: Floats, rays: Rays, cameras: Cameras
) -> tuple[Ints, Ints]:
    """Each pair of a sightline and a ray of the same picture that point the same way."""
    ray_bearing = land(rays, cameras).bearing
    look, ray, _ = pairs_between(
        np.column_stack([unit(bearing), camera]),
        np.column_stack([unit(ray_bearing), rays.camera]),
        np.radians(_HALF_ANGLE_DEG[1]),
    )
    half_angle = np.clip(np.degrees(np.arctan2(_HALF_WIDTH_M, range_m)), *_HALF_ANGLE_DEG)
    in_line = abs(turn(ray_bearing[ray] - bearing[look])) < half_angle[look]
    return look[in_line], ray[in_line]
