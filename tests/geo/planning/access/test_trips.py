import numpy as np
import pytest

from rampgap.errors import InputError
from rampgap.geo.planning.access import catchments
from rampgap.geo.planning.access.order import order_crossings
from rampgap.geo.planning.access.outcome import replay
from rampgap.geo.planning.access.trips import SERVED, Wheels
from support.walking import PlainSearch, RandomTown, first_year


def by_trip(trips, values):
    keys = zip(trips.origin.tolist(), trips.destination.tolist(), strict=True)
    return dict(zip(keys, values.tolist(), strict=True))


@pytest.mark.parametrize("seed", range(8))
def test_trips_equal_those_of_a_plain_search_as_crossings_open(seed, monkeypatch):
    monkeypatch.setattr(catchments, "_COPIES_A_BATCH", (1, 150, 8000)[seed % 3])
    town = RandomTown(seed, side=5, crossings=40)
    trips, plain = town.trips, PlainSearch(town)
    assert by_trip(trips, trips.foot) == pytest.approx(plain.foot)
    assert by_trip(trips, trips.worth) == pytest.approx(plain.worth)
    wheels = Wheels(trips, town.cost > 0)
    assert (wheels.fare < SERVED).any()
    closed = np.random.default_rng(seed).permutation(np.flatnonzero(town.cost))
    for links in np.array_split(closed, 8):
        assert by_trip(trips, wheels.fare) == plain.fares(set(np.flatnonzero(wheels.closed)))
        wheels.open(links)
    assert (wheels.fare == SERVED).all()


@pytest.mark.parametrize("seed", range(10))
def test_a_budget_gains_at_least_95_percent_of_the_exact_optimum(seed):
    town, budget = RandomTown(seed), 3 + seed % 3
    plain, closed = PlainSearch(town), set(np.flatnonzero(town.cost).tolist())
    built = first_year(order_crossings(town.trips, town.cost, [budget]), town.cost, budget)
    today = plain.score(closed)
    assert plain.score(closed - built) - today >= 0.95 * (plain.best_score(budget) - today) > 0


@pytest.mark.parametrize("seed", range(4))
def test_every_step_gains_and_together_they_serve_everyone(seed, monkeypatch):
    monkeypatch.setattr(catchments, "_COPIES_A_BATCH", (1, 8000)[seed % 2])
    town = RandomTown(seed, side=5, crossings=70)
    steps = order_crossings(town.trips, town.cost, [7, 0, 9])
    people, named = town.origins.people, np.ones(4, bool)
    outcome = replay(town.trips, people, named, town.cost > 0, steps)
    assert all(effect.gain > 0 for effect in outcome.effects)
    assert len(set(np.concatenate(steps))) == sum(map(len, steps))
    assert outcome.totals["open_share"].iloc[-1] == pytest.approx(1)

    plain, closed = (
        PlainSearch(town),
        set(np.flatnonzero(town.cost)) - set(np.concatenate(steps[:3])),
    )
    worst = {}
    for (home, _), fare in plain.fares(closed).items():
        worst[home] = min(fare, worst.get(home, SERVED))
    counts = np.bincount(list(worst.values()), people[list(worst)], 3)
    assert outcome.totals.loc[3, ["cut_off", "detoured", "served"]].tolist() == pytest.approx(
        counts
    )


def test_too_many_destinations_for_the_trip_are_refused(monkeypatch):
    monkeypatch.setattr(catchments, "MOST_COPIES", 20)
    with pytest.raises(InputError, match="4 destinations are too many"):
        _ = RandomTown(0).trips
