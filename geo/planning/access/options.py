"""Which closed crossings, opened together, would help which trips.

A trip has two *goals*: goal `2t` is that trip `t` is possible, and `2t + 1` that it is served.
An *option* says that opening one *bundle* of crossings reaches one goal. Options are found by
searching with a toll on each closed crossing: high tolls give cheap routes, low tolls short ones.
"""

from itertools import product

import numpy as np
from scipy.sparse import csr_array

from ...arrays import Bools, Floats, Ints
from .groups import Groups, distinct, find
from .trips import SERVED, Wheels

WIDEST = 4
"""Crossings in a bundle. A route that needs more comes into view once some are open."""
_TOLLS_M = (120.0, 15.0, 500.0, 40.0)
_TOLL_SPREAD = 1.5
_SUBSETS = np.array(list(product([0, 1], repeat=WIDEST))[1:], np.uint64).T


class Options:
    """`bundles` has one row of links for each bundle, filled up with `nothing`."""

    def __init__(self, wheels: Wheels, cost: Floats) -> None:
        self.wheels = wheels
        self.nothing = len(wheels.closed)
        self.bundles = np.empty((0, WIDEST), np.intp)
        self.goal = self.bundle = np.empty(0, np.intp)
        self._price = cost / cost[wheels.closed].mean()
        self._random = np.random.default_rng(0)
        self._searches = 0
        # A bundle is known by the sum of its links' marks.
        self._mark = self._random.integers(1, 2**63, self.nothing + 1, np.uint64)
        self._mark[self.nothing] = 0

    def unmet(self, goal: Ints) -> Bools:
        return self.wheels.fare[goal >> 1] <= (goal & 1)

    def worth(self, goal: Ints) -> Floats:
        return self.wheels.trips.worth[goal >> 1] / 2

    def refresh(self, searches: int) -> None:
        """Forget the crossings that have opened and the goals that were met, and look for more."""
        found = [self._search() for _ in range(searches)]
        goal, bundle, rows = [self.goal], [self.bundle], self.bundles
        for more_goals, more_bundles, more_rows in found:
            goal.append(more_goals)
            bundle.append(more_bundles + len(rows))
            rows = np.concatenate([rows, more_rows])
        goals, bundles = np.concatenate(goal), np.concatenate(bundle)
        unmet = self.unmet(goals)
        goals, bundles = goals[unmet], bundles[unmet]

        used = np.flatnonzero(np.bincount(bundles, minlength=len(rows)))
        rows = np.where(np.append(self.wheels.closed, False)[rows], rows, self.nothing)
        self._keys, first, number = np.unique(
            self._mark[rows[used]].sum(axis=1), return_index=True, return_inverse=True
        )
        self.bundles = np.sort(rows[used[first]], axis=1)
        renumbered = np.zeros(len(rows), np.intp)
        renumbered[used] = number
        pairs = distinct(renumbered[bundles] << 32 | goals)
        self.bundle, self.goal = pairs >> 32, pairs & (2**32 - 1)
        self._of_bundle = Groups(self.bundle, len(self.bundles))

    def parts(self, bundle: Ints) -> csr_array:
        """For each of these bundles, which bundles it holds, itself included."""
        rows = self.bundles[bundle]
        whole = (rows == self.nothing) @ _SUBSETS == 0
        row, subset = np.nonzero(whole)
        part = find(self._keys, (self._mark[rows] @ _SUBSETS)[row, subset])
        held = np.ones((part >= 0).sum()), (row[part >= 0], part[part >= 0])
        return csr_array(held, shape=(len(rows), len(self.bundles)))

    def goals_of(self, bundles: Ints) -> Ints:
        """The goals still unmet that any of these bundles reaches."""
        goal = self.goal[self._of_bundle.members(bundles)]
        return distinct(goal[self.unmet(goal)])

    def _search(self) -> tuple[Ints, Ints, Ints]:
        """One route for each trip that is not served: goals, their bundles, and those bundles."""
        trips, graph = self.wheels.trips, self.wheels.trips.catchments
        typical = _TOLLS_M[self._searches % len(_TOLLS_M)]
        self._searches += 1
        toll = typical * self._price * self._random.lognormal(0, _TOLL_SPREAD, self.nothing)
        toll *= self.wheels.closed
        arc_toll = toll[graph.link]
        trip = np.flatnonzero(self.wheels.fare < SERVED)
        unserved = distinct(trips.destination[trip])
        tolled, before = graph.search(graph.length + arc_toll, np.inf, only=unserved)

        closed_arcs = np.flatnonzero(arc_toll)
        taken = closed_arcs[before[graph.head[closed_arcs]] == graph.tail[closed_arcs]]
        last = _last_taken(before, graph.head[taken])
        earlier = np.append(last[graph.tail[taken]], -1)
        link = np.append(graph.link[taken], self.nothing)
        columns, step = [], np.arange(len(link))
        for _ in range(WIDEST):
            columns.append(link[step])
            step = earlier[step]
        rows, too_wide = np.column_stack(columns), step >= 0
        paid = np.where(too_wide, -np.inf, np.append(toll, 0)[rows].sum(axis=1))

        node, to_node = trips.node[:, trip], trips.to_node[:, trip]
        ways = tolled[node] + to_node
        by_first = ways[0] <= ways[1]
        route = last[np.where(by_first, *node)]
        fare = trips.fare(np.where(by_first, *ways) - paid[route], trip)
        possible, served = (fare > 0) & (route >= 0), (fare == SERVED) & (route >= 0)
        goal = np.concatenate([2 * trip[possible], 2 * trip[served] + 1])
        return goal, np.concatenate([route[possible], route[served]]), rows


def _last_taken(before: Ints, marked: Ints) -> Ints:
    """For each node of a forest, which marked node comes last on the way to it, or -1."""
    above = np.where(before < 0, np.arange(len(before), dtype=before.dtype), before)
    above[marked] = marked
    while not np.array_equal(higher := above[above], above):
        above = higher
    number = np.full(len(before), -1)
    number[marked] = np.arange(len(marked))
    return number[above]
