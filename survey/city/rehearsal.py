"""A scan's own fusion of the held-out views, scored corner by corner against an inventory."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ...geo.arrays import Bools, Floats, nearest
from ...geo.locate import LocateSettings
from ...geo.locate.locate import locate
from ...geo.places.places import Places
from ...model.evaluation.scoring import resample_sites
from ...model.records import Sighting
from ...vocabulary import FLAWED, MISSING_RAMP, PASSED, RAMP
from ..pipeline.tiles import geo_kept_quiet, places_at
from .examples import AREAS, Example
from .listing import BARE, POSE, RAMPED, Listing, positions
from .outcome import FEWEST_OF_A_KIND, CornerComparison, CornerShares

_SAME_CORNER_M = 5.0
_NEARBY_M = 60.0
_RAMP_STEPS = (0.0, 0.75, -0.75, 1.5)
_GAP_STEPS = (0.0, 0.5, -0.5, 1.0, -1.0, 2.0, -2.0)
"""The log-odds by which thresholds may move. Of equally good ones, the first is taken."""
_WORTH = CornerShares(found=1.0, cleared=-1.0, alarms=-3.0, settled=0.5)

Findings = Sequence[Sequence[Sighting]]


@dataclass(frozen=True)
class Rehearsal:
    """The truth is the inventory's count at each corner, which no model had a say in."""

    listing: Listing
    places: Places

    def compare(
        self,
        examples: Sequence[Example],
        before: Findings,
        old: Mapping[str, float],
        after: Findings,
        new: Mapping[str, float],
    ) -> tuple[CornerComparison | None, Mapping[str, float]]:
        """Takes each model's held-out findings and its thresholds.

        Returns the comparison, if there are corners enough, and the thresholds that suit the new.
        """
        rows = [row for row, one in enumerate(examples) if one.corner is not None]
        views = [examples[row] for row in rows]
        corners = pd.DataFrame(
            [(one.corner, one.site, one.area) for one in views], columns=["corner", "site", "area"]
        ).drop_duplicates("corner")
        listed = self.listing.corners["listed"].to_numpy()[corners["corner"].to_numpy(int)]
        bare, ramped = listed == BARE, listed == RAMPED
        if min(bare.sum(), ramped.sum()) < FEWEST_OF_A_KIND:
            return None, new
        of_kind = np.array([bare, bare, ramped, ramped])
        xy = positions(self.listing.corners.iloc[corners["corner"]])

        def shares(hits: Bools, weights: Floats) -> Floats:
            return (hits & of_kind) @ weights / np.maximum(of_kind @ weights, 1)

        worth, all_alike = np.array(astuple(_WORTH)), np.ones(len(corners))
        choices = [
            {**new, RAMP: _moved(new[RAMP], ramp), MISSING_RAMP: _moved(new[MISSING_RAMP], gap)}
            for ramp, gap in product(_RAMP_STEPS, _GAP_STEPS)
        ]
        [was] = self._scans(views, [before[row] for row in rows], [old], xy)
        scans = self._scans(views, [after[row] for row in rows], choices, xy)

        def best(weights: Floats) -> int:
            """Above all, no more bare corners may read as fine than before."""
            figures = np.array([shares(scan, weights) for scan in scans])
            excess = np.maximum(figures[:, 1] - shares(was, weights)[1], 0)
            return int(np.lexsort((-figures @ worth, excess))[0])

        # Each area is scored at the thresholds that the others chose.
        now = np.zeros_like(was)
        for area in AREAS:
            here = (corners["area"] == area).to_numpy()
            now[:, here] = scans[best(1.0 - here)][:, here]
        draws = resample_sites(corners["site"].tolist(), 400)
        gains = [(shares(now, draw) - shares(was, draw)) @ worth for draw in draws]
        comparison = CornerComparison(
            int(bare.sum()),
            int(ramped.sum()),
            CornerShares(*shares(was, all_alike).tolist()),
            CornerShares(*shares(now, all_alike).tolist()),
            *np.quantile(gains, [0.05, 0.95]).tolist(),
        )
        return comparison, choices[best(all_alike)]

    def _scans(
        self,
        examples: Sequence[Example],
        findings: Findings,
        choices: Sequence[Mapping[str, float]],
        corners: Floats,
    ) -> list[Bools]:
        """For each choice of thresholds, which corners count in each of `CornerShares`."""
        listing = self.listing
        cameras = listing.cameras.set_index("id").loc[[one.panorama for one in examples]]
        pictures = cameras.rename(columns={name: name.removeprefix("pose_") for name in POSE})
        pictures = pictures.reset_index(drop=True).assign(
            panorama=[one.picture.name for one in examples], extent=[one.extent for one in examples]
        )
        sightings = pd.DataFrame(
            [
                (one.picture.name, *one.to_panorama(seen.x, seen.y), seen.label, seen.score)
                for one, found in zip(examples, findings, strict=True)
                for seen in found
            ],
            columns=["panorama", "x", "y", "label", "score"],
        )
        from_corners = nearest(listing.frame.points(self.places.intersections), corners)[1]
        places, scans = places_at(self.places, from_corners <= _NEARBY_M), []
        for thresholds in choices:
            settings = LocateSettings(thresholds, float(pictures["height_m"].median()), "always")
            with geo_kept_quiet(logging.ERROR):
                scanned = locate(pictures, sightings, places, settings).corners
            same, _ = nearest(corners, listing.frame.points(scanned), _SAME_CORNER_M)
            status = np.append(scanned["status"].to_numpy(object), "")[same]
            reported = np.isin(status, FLAWED)
            scans.append(np.array([reported, np.isin(status, PASSED)] * 2))
        return scans


def _moved(threshold: float, log_odds: float) -> float:
    return round(float(expit(logit(threshold) + log_odds)), 3)
