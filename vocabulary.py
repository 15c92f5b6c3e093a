"""The words that a survey stores, and the limits that the plugin shares with the engine.

The plugin imports this inside QGIS: use the standard library of Python 3.9 alone.
"""

import re
from typing import Final, Literal, get_args

# What a sighting in a picture shows.
RAMP: Final = "ramp"
MISSING_RAMP: Final = "missing_ramp"
CURB: Final = "curb"  # The road's edge, seen sharply, with no ramp in it.
NO_WALKWAY: Final = "no_walkway"  # The roadside, with no walkway behind it.
NO_SIDEWALK: Final = "no_sidewalk"  # What surveys and models of 0.1.0 have for NO_WALKWAY.
OCCLUSION: Final = "occlusion"  # A crossing end is hidden.

# The status of a corner.
RAMP_SEEN: Final = "ramp_seen"
PARTLY_MISSING: Final = "partly_missing"
LIKELY_MISSING: Final = "likely_missing"
NO_RAMP_EXPECTED: Final = "no_ramp_expected"
NOT_VISIBLE: Final = "not_visible"
NO_IMAGERY: Final = "no_imagery"
FETCH_FAILED: Final = "fetch_failed"
FLAWED = (LIKELY_MISSING, PARTLY_MISSING)  # Corners with a reported missing ramp.
PASSED = (RAMP_SEEN, NO_RAMP_EXPECTED)
UNSEEN = (NOT_VISIBLE, NO_IMAGERY, FETCH_FAILED)

# What a reviewer says of a place. At a corner, `confirmed` means that a ramp is missing.
Layer = Literal["missing_ramps", "ramps", "corners"]
Verdict = Literal["confirmed", "rejected", "not_required", "unsure"]
LAYERS = get_args(Layer)
VERDICTS = get_args(Verdict)
REPLACE: Final = "replace"  # A further verdict for a ramp, and the kind of work that it makes.
DROPPED = ("rejected", "not_required")
"""Findings with these verdicts stay in the file, but count for nothing."""
STANDING = f"coalesce(verdict, '') NOT IN {DROPPED}"
"""The test for a finding that counts, in words that both SQL and QGIS expressions understand."""

# How far the work on a missing ramp has come, in order.
Stage = Literal["proposed", "planned", "contracted", "built"]
STAGES = get_args(Stage)
LACKING = f"{STANDING} AND work IS NULL AND coalesce(stage, '') != 'built'"
"""The test for a row of `missing_ramps` where there is no ramp today."""
COMMITTED = ("contracted", "built")
"""The stages at which the money for a ramp is gone."""
TO_BUILD = f"{STANDING} AND coalesce(stage, '') != 'built'"
COUNTED = f"({STANDING} OR coalesce(stage, '') = 'built')"
"""The test for a ramp in the program. One that was built counts even if it is rejected later."""
MONEY = "coalesce(actual_cost, cost)"
"""What a ramp counts for: its actual cost where that is known, and else its estimate."""


CAMERA_HEIGHT_M = (0.3, 10.0)  # Least and most.
LONGEST_REASON = 2000  # Characters.

_TYPED_VERDICTS = {
    "confirm": "confirmed",
    "reject": "rejected",
    "notrequired": "not_required",
    "needs_replacement": REPLACE,
    "unreviewed": "",
    "not_reviewed": "",
}


def typed_verdict(words: str) -> str:
    """A verdict that someone typed, as it is stored; empty for none. It may be no known verdict."""
    # A mere sign, such as a check mark, says something, so it must not read as none.
    word = re.sub(r"[\W_]+", "_", words.lower()).strip("_") or words.strip(" -")
    return _TYPED_VERDICTS.get(word, word)
