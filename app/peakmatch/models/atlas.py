"""The reference experiments that a bundle was trained on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import NotFoundError
from peakmatch.models.universe import Profile


@dataclass(frozen=True)
class Reference:
    id: str
    name: str
    labels: dict[str, str]
    accession: str | None
    genome: str
    has_signal: bool


@dataclass(frozen=True, eq=False)
class Atlas:
    """Row i of every array describes `references[i]`."""

    references: list[Reference]
    vectors: dict[str, NDArray[np.float32]]
    profiles: Profile
    figures: NDArray[np.float64]
    """The catalogue's `FIGURES`."""

    def row(self, reference_id: str) -> int:
        if reference_id not in self._rows:
            raise NotFoundError("not_found", f"The atlas has no reference {reference_id!r}.")
        return self._rows[reference_id]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {reference.id: row for row, reference in enumerate(self.references)}

    def column(self, label: str) -> NDArray[np.str_]:
        """Each reference's value of a label, or an empty string."""
        return np.array([reference.labels.get(label, "") for reference in self.references])
