"""What the shipped weights learn from: the starter data, and rendered streets."""

from functools import partial

from ..imagery.town import DEMO_SEED, TownOptions, jpeg, make_town, marks
from ..model.cameras import Sphere
from ..model.pictures import UNSURE, Mark, Picture
from ..model.records import MISSING_RAMP, OCCLUSION, RAMP

_TOWNS = 24
_FARTHEST_M = 24.0
_OPTIONS = TownOptions(junctions=2, blocked_share=0.1, tilt=1.0)


def rendered_pictures() -> list[Picture]:
    """A view of a crossroads and one of a T, from each of many towns, but never the demo's."""
    pictures = []
    for seed in range(DEMO_SEED + 1000, DEMO_SEED + 1000 + _TOWNS):
        town = make_town(seed, _OPTIONS)
        for view in (town.views[seed % 5], town.views[-1 - seed % 4]):
            found = []
            for mark in marks(town, view):
                label = RAMP if mark.end.has_ramp else MISSING_RAMP
                label = OCCLUSION if mark.hidden else label
                found.append(Mark(mark.x, mark.y, UNSURE if mark.range_m > _FARTHEST_M else label))
            name, load = f"rendered/{seed}/{view.name}", partial(jpeg, town, view)
            pictures.append(Picture(name, load, Sphere(), tuple(found), rendered=True))
    return pictures
