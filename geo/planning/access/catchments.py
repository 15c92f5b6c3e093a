"""The corners within a walk of each destination.

Each destination gets its own copy of the corners around it. The copies form one graph with no
links between them, so the cost of a search follows their number and not the size of the city.
The graph is made and searched in batches of destinations, which fit in the processor's cache.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from ....errors import InputError
from ...arrays import Floats, Ints, group_max, group_means, length, members_of
from .groups import Groups, find
from .network import WalkingNetwork

MOST_COPIES = 6_000_000

_COPIES_A_BATCH = 8000


@dataclass(frozen=True)
class Catchments:
    """A batch's nodes are its destinations, then their copies. Nothing leads to the last node."""

    root: Ints
    """Each destination's node."""
    borders: Ints
    """The first node of each batch, and the last node."""
    tail: Ints
    """Of each arc, in rising order."""
    head: Ints
    length: Floats
    link: Ints
    """The network's link that each arc runs along."""
    limit: float

    @property
    def nodes(self) -> int:
        return int(self.borders[-1]) + 1

    @cached_property
    def _first_arc(self) -> Ints:
        return np.searchsorted(self.tail, np.arange(self.nodes, dtype=np.int32)).astype(np.int32)

    def search(
        self, lengths: Floats, limit: float | None = None, only: Ints | slice = slice(None)
    ) -> tuple[Floats, Ints]:
        """The distance of each node from its destination, and the node before it, or -1.

        `only` are the destinations to search around, in rising order.
        """
        distance, before = np.full(self.nodes, np.inf), np.full(self.nodes, -1)
        roots = self.root[only]
        by_batch = np.split(roots, np.searchsorted(roots, self.borders[1:-1]))
        for (low, high), own in zip(pairwise(self.borders.tolist()), by_batch, strict=True):
            if not len(own):
                continue
            first = self._first_arc[low : high + 1]
            arcs, shape = slice(first[0], first[-1]), (high - low, high - low)
            distance[low:high], previous, _ = dijkstra(
                csr_array((lengths[arcs], self.head[arcs] - low, first - first[0]), shape=shape),
                indices=own - low,
                min_only=True,
                return_predecessors=True,
                limit=limit or self.limit,
            )
            before[low:high] = np.where(previous < 0, -1, previous + low)
        return distance, before


def find_catchments(
    network: WalkingNetwork, doors: pd.DataFrame, limit: float
) -> tuple[Catchments, Ints, Floats]:
    """The graph of all that lies within `limit` meters on foot, and what its nodes are.

    Each node has a key, destination * corners + corner, which is -1 unless it is a copy; and its
    distance on foot.
    """
    ways = _Ways(network, doors)
    roots, borders, arcs, keys, distances = [], [0], [], [], []
    for destinations, copies in _as_the_crow_flies(network, doors, limit):
        graph = ways.among(destinations, copies, limit)
        distance = graph.search(graph.length)[0]
        reached = np.isfinite(distance)
        number = (borders[-1] + reached.cumsum() - 1).astype(np.int32)
        kept = reached[graph.tail] & reached[graph.head]
        tail, head = number[graph.tail[kept]], number[graph.head[kept]]
        arcs.append((tail, head, graph.length[kept], graph.link[kept]))
        roots.append(number[graph.root])
        keys.append(np.append(np.full(len(destinations), -1), copies)[reached[:-1]])
        distances.append(distance[reached])
        borders.append(borders[-1] + reached.sum())
    tail, head, lengths, link = map(np.concatenate, zip(*arcs, strict=True))
    graph = Catchments(np.concatenate(roots), np.array(borders), tail, head, lengths, link, limit)
    return graph, np.concatenate([*keys, [-1]]), np.concatenate([*distances, [np.inf]])


def _as_the_crow_flies(
    network: WalkingNetwork, doors: pd.DataFrame, limit: float
) -> Iterator[tuple[Ints, Ints]]:
    """Batches of destinations, each with the sorted keys of all corners that might be in reach."""
    door_ends = network.links[["tail", "head"]].to_numpy()[doors["link"]].ravel()
    owner, xy = doors["destination"].to_numpy().repeat(2), network.node_xy[door_ends]
    count = owner.max() + 1
    middle = group_means(owner, xy, count)
    radius = group_max(owner, length(xy - middle[owner]), count) + limit
    tree = KDTree(network.node_xy)
    counts = tree.query_ball_point(middle, radius, return_length=True)
    if counts.sum() > MOST_COPIES:
        raise InputError(
            f"{count:,} destinations are too many to search this far around; shorten the trip, "
            "or filter the factors' layers to the places that matter most."
        )
    for batch in members_of(counts.cumsum() // _COPIES_A_BATCH):
        near = tree.query_ball_point(middle[batch], radius[batch], return_sorted=True)
        yield batch, batch.repeat(counts[batch]) * len(network.node_xy) + np.concatenate(near)


class _Ways:
    """Those from each corner to the next, and from each destination's doors to their corners."""

    def __init__(self, network: WalkingNetwork, doors: pd.DataFrame) -> None:
        ends = network.links[["tail", "head"]].to_numpy().T
        self._corners, self._length = len(network.node_xy), network.links["length"].to_numpy()
        self._leaving, self._arrival = Groups(ends.ravel(), self._corners), ends[::-1].ravel()
        link, at = doors["link"].to_numpy(), doors["at"].to_numpy()
        entries = pd.DataFrame(
            {
                "destination": np.tile(doors["destination"], 2),
                "corner": ends[:, link].ravel(),
                "length": (np.stack([at, 1 - at]) * self._length[link]).ravel().clip(1e-9),
                "link": np.tile(link, 2),
            }
        )
        entries = entries.sort_values(["destination", "length"])
        self._entries = entries.drop_duplicates(["destination", "corner"]).to_records(index=False)

    def among(self, destinations: Ints, copies: Ints, limit: float) -> Catchments:
        """One batch: consecutive destinations, and the sorted keys of their copies."""
        first, roots = destinations[0], len(destinations)
        entries = self._entries[
            slice(*np.searchsorted(self._entries.destination, [first, first + roots]))
        ]
        owner, corner = np.divmod(copies, self._corners)
        way = self._leaving.members(corner)
        copy = np.arange(len(copies)).repeat(self._leaving.sizes[corner])
        link = way % len(self._length)
        wanted = np.append(entries.destination, owner[copy]) * self._corners
        head = find(copies, wanted + np.append(entries.corner, self._arrival[way]))
        inside = head >= 0
        return Catchments(
            root=np.arange(roots),
            borders=np.array([0, roots + len(copies)]),
            tail=np.append(entries.destination - first, roots + copy)[inside].astype(np.int32),
            head=(roots + head)[inside].astype(np.int32),
            length=np.append(entries.length, self._length[link])[inside],
            link=np.append(entries.link, link)[inside].astype(np.int32),
            limit=limit,
        )
