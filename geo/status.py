"""What can honestly be said of each corner."""

from dataclasses import dataclass

import numpy as np

from .arrays import Bools, Texts

RAMP_SEEN = "ramp_seen"
PARTLY_MISSING = "partly_missing"
LIKELY_MISSING = "likely_missing"
NO_RAMP_EXPECTED = "no_ramp_expected"
NOT_VISIBLE = "not_visible"
NO_IMAGERY = "no_imagery"
FETCH_FAILED = "fetch_failed"

SEEN = (RAMP_SEEN, PARTLY_MISSING, LIKELY_MISSING, NO_RAMP_EXPECTED)


@dataclass(frozen=True)
class CornerFacts:
    has_ramp: Bools
    has_missing: Bools
    plainly_bare: Bools
    """In clear view, with no sign of a ramp or a walkway."""
    has_imagery: Bools
    failed: Bools


def corner_status(facts: CornerFacts) -> Texts:
    """The first that applies. A failure or a blind spot never reads as fine."""
    cases = {
        PARTLY_MISSING: facts.has_ramp & facts.has_missing,
        LIKELY_MISSING: facts.has_missing,
        RAMP_SEEN: facts.has_ramp,
        FETCH_FAILED: facts.failed,
        NO_RAMP_EXPECTED: facts.plainly_bare,
        NOT_VISIBLE: facts.has_imagery,
    }
    return np.select(list(cases.values()), list(cases), NO_IMAGERY).astype(object)
