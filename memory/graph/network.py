"""The wrapper of networkx."""

from collections.abc import Collection, Iterable
from itertools import islice

import networkx

Edges = Iterable[tuple[int, int]]


def paths(edges: Edges, starts: Collection[int], ends: Collection[int], most: int) -> list[list[int]]:
    """The shortest ones, between each start and each end."""
    graph = networkx.Graph(list(edges))
    pairs = [(start, end) for start in starts for end in ends if start != end and start in graph and end in graph]
    joined = [pair for pair in pairs if networkx.has_path(graph, *pair)]
    found = [path for pair in joined for path in islice(networkx.all_shortest_paths(graph, *pair), most)]
    return sorted(found, key=len)[:most]


def around(edges: Edges, centre: int, depth: int, most: int) -> list[int]:
    """The nearest first, and among those the best connected within these edges."""
    graph = networkx.Graph(list(edges))
    graph.add_node(centre)
    distance = networkx.single_source_shortest_path_length(graph, centre, depth)
    return sorted(distance, key=lambda node: (distance[node], -graph.degree[node]))[:most]
