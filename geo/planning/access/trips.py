"""Every trip that people could make on foot, and how each fares on wheels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from .catchments import Catchments, find_catchments
from .demand import Destinations, Origins
from .groups import Groups, distinct, find
from .network import WalkingNetwork

CUT_OFF, DETOURED, SERVED = 0, 1, 2
"""How a trip fares. Each step up earns half of the trip's worth."""
SLACK_M = 50.0
"""A way no more than this longer than the one on foot, as round a junction, is no detour."""


@dataclass(frozen=True)
class Trips:
    """One row for each origin and each destination within a walk of it."""

    catchments: Catchments
    origin: Ints
    destination: Ints
    node: Ints
    """Two rows: the nodes at either end of the origin's link."""
    to_node: Floats
    direct: Floats
    """The way to a door on the same link; infinite if there is none."""
    foot: Floats
    worth: Floats
    """People, times the factor's weight, shared among its destinations within their walk."""
    trip_m: float

    def lengths(self, distance: Floats, trip: Ints | slice = slice(None)) -> Floats:
        """Of these trips, given each node's distance from its destination."""
        by_nodes = (distance[self.node[:, trip]] + self.to_node[:, trip]).min(axis=0)
        return np.minimum(by_nodes, self.direct[trip])

    def fare(self, lengths: Floats, trip: Ints | slice = slice(None)) -> Ints:
        """CUT_OFF, DETOURED or SERVED, for ways of these lengths."""
        return np.where(lengths <= self.foot[trip] + SLACK_M, SERVED, lengths <= self.trip_m)

    def on_wheels(self, closed: Bools) -> tuple[Floats, Ints]:
        """`Catchments.search` without these links of the network."""
        graph = self.catchments
        return graph.search(np.where(closed[graph.link], np.inf, graph.length))

    def way(self, trip: int, closed: Bools) -> tuple[bool, Ints]:
        """The shortest open way: whether it leaves the origin's link by its head, and the links
        from there on, the last being the door's. There are none if the door is on the same link.
        """
        graph = self.catchments
        distance, before = self.on_wheels(closed)
        ways = distance[self.node[:, trip]] + self.to_node[:, trip]
        node, links = self.node[ways.argmin(), trip], []
        while ways.min() < self.direct[trip] and before[node] >= 0:
            arcs = np.arange(*np.searchsorted(graph.tail, [before[node], before[node] + 1]))
            links.append(graph.link[arcs[graph.head[arcs] == node][0]])
            node = before[node]
        return bool(ways.argmin()), np.array(links, np.intp)


class Wheels:
    """How all trips fare, kept up to date as crossings open."""

    def __init__(self, trips: Trips, closed: Bools) -> None:
        graph = trips.catchments
        self.trips = trips
        self.closed = closed.copy()
        self._distance = trips.on_wheels(closed)[0]
        self.fare = trips.fare(trips.lengths(self._distance))
        self._arcs_along = Groups(graph.link, len(closed), closed[graph.link])
        self._arcs_from = Groups(graph.tail, graph.nodes)
        unserved = np.tile(self.fare < SERVED, 2)
        self._trips_at = Groups(trips.node.ravel(), graph.nodes, unserved)

    def open(self, links: Ints) -> tuple[Ints, Ints]:
        """Returns the trips that fare better for it, and how each fared before.

        Only the corners that come nearer are visited, where a new search would visit them all.
        """
        graph, distance = self.trips.catchments, self._distance
        self.closed[links] = False
        arcs = self._arcs_along.members(links)
        nearer = [arcs[:0]]
        while len(arcs):
            head, reached = graph.head[arcs], distance[graph.tail[arcs]] + graph.length[arcs]
            better = (reached < distance[head]) & (reached <= graph.limit)
            better &= ~self.closed[graph.link[arcs]]
            head, reached = head[better], reached[better]
            np.minimum.at(distance, head, reached)
            nearer.append(distinct(head))
            arcs = self._arcs_from.members(nearer[-1])
        trip = distinct(self._trips_at.members(np.concatenate(nearer)) % len(self.fare))
        was, now = self.fare[trip], self.trips.fare(self.trips.lengths(distance, trip), trip)
        self.fare[trip] = now
        return trip[now > was], was[now > was]


def find_trips(
    network: WalkingNetwork, origins: Origins, destinations: Destinations, trip_m: float
) -> Trips:
    """The trips of at most `trip_m` meters on foot."""
    doors, corners, stretches = destinations.doors, len(network.node_xy), len(origins.link)
    ends = network.links[["tail", "head"]].to_numpy().T
    whole = network.links["length"].to_numpy()

    graph, keys, distance = find_catchments(network, doors, trip_m + SLACK_M)
    copy_node = np.flatnonzero(keys >= 0)
    copies = keys[copy_node]

    lived_in = origins.people > 0
    owner, corner = np.divmod(copies, corners)
    at_corner = Groups(ends[:, origins.link].ravel(), corners, np.tile(lived_in, 2))
    by_corner = owner.repeat(at_corner.sizes[corner]) * stretches
    by_corner += at_corner.members(corner) % stretches
    beside = doors.merge(pd.DataFrame({"link": origins.link})[lived_in].reset_index())
    by_door = (beside["destination"] * stretches + beside["index"]).to_numpy()
    pairs = distinct(np.concatenate([by_corner, by_door]))
    destination, origin = np.divmod(pairs, stretches)

    link, at = origins.link[origin], origins.middle[origin]
    direct = np.full(len(pairs), np.inf)
    to_door = np.abs(beside["at"] - origins.middle[beside["index"]]) * whole[beside["link"]]
    np.minimum.at(direct, find(pairs, by_door), to_door.to_numpy())
    copy = find(copies, destination * corners + ends[:, link])
    node = np.where(copy < 0, graph.nodes - 1, copy_node[copy])
    to_node = np.stack([at, 1 - at]) * whole[link]
    foot = np.minimum((distance[node] + to_node).min(axis=0), direct)

    near = foot <= trip_m
    origin, destination = origin[near], destination[near]
    factor, weight = (destinations.table[c].to_numpy()[destination] for c in ("factor", "weight"))
    choice = factor * stretches + origin
    worth = origins.people[origin] * weight / np.bincount(choice)[choice]
    ways = node[:, near], to_node[:, near], direct[near], foot[near]
    return Trips(graph, origin, destination, *ways, worth, trip_m)
