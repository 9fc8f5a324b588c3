"""A project together with what has been worked out about it, shared by the checks of one run."""

from __future__ import annotations

from typing import NamedTuple

from ..project.imports import Project
from .gate import Gate
from .graph import Graph
from .products import Products
from .references import References
from .side_effects import SideEffects


class Survey(NamedTuple):
    project: Project
    references: References
    graph: Graph
    gate: Gate
    side_effects: SideEffects
    products: Products

    @classmethod
    def of(cls, project: Project) -> Survey:
        references = References(project)
        graph = Graph(references)
        gate, products = Gate(project, graph), Products(project, references)
        return cls(project, references, graph, gate, SideEffects(project), products)
