"""The reference experiments of one species."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import NotFoundError
from peakmatch.models.inputs import Copies, Inputs
from peakmatch.models.references import References
from peakmatch.models.universe import Profile

BySpace = dict[str, dict[str, NDArray[np.float32]]]
"""By model, then by `experiment` or `origin`."""


@dataclass(frozen=True, eq=False)
class Atlas:
    """Row i of every array describes `references[i]`."""

    references: References
    vectors: dict[str, NDArray[np.float32]]
    profiles: Profile
    figures: NDArray[np.float64]
    """The catalogue's `FIGURES`."""
    points: BySpace = field(default_factory=dict)
    """The vectors in each search space. Writing a bundle fills them in."""
    positions: BySpace = field(default_factory=dict)
    """Each reference's x and y on the map of each search space, if those were drawn."""
    shapes: NDArray[np.float32] | None = None
    copies: Copies | None = None
    """Altered copies of some references, for the heads to learn from."""

    @property
    def inputs(self) -> Inputs:
        return Inputs(self.profiles, self.vectors, self.shapes)

    def row(self, reference_id: str) -> int:
        if (row := self.references.find(reference_id)) is None:
            raise NotFoundError("not_found", f"The atlas has no reference {reference_id!r}.")
        return row

    def column(self, label: str) -> NDArray[np.str_]:
        """Each reference's value of a label, or an empty string."""
        if (column := self.references.labels.get(label)) is None:
            return np.full(len(self.references), "")
        return column.texts()
