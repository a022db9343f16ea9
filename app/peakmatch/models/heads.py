"""The heads of all labels of one species or collection."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.bridge import Bridge
from peakmatch.models.calibration import Calibration
from peakmatch.models.head import Head
from peakmatch.models.inputs import Inputs
from peakmatch.models.kernel import Kernel
from peakmatch.models.universe import count


@dataclass(frozen=True, eq=False)
class Heads:
    by_label: dict[str, Head]
    landmarks: NDArray[np.int64]
    """The references that a file is compared with. The weights are learned from all references."""
    word_chromosome: NDArray[np.int64]
    """The chromosome that each word of a profile starts on."""
    dimensions: dict[str, int]
    """Each model's dimensions that are read: those that saw no labels, which would fool calibration."""
    pcc: dict[str, Calibration] = field(default_factory=dict)
    """By label, the calibration of the ranking by PCC."""
    resident: list[str] = field(default_factory=list)
    """Biosample terms of lineages that live in many tissues."""
    bridge: Bridge | None = None

    def kernel(self, references: Inputs) -> Kernel:
        return Kernel.of(references.take(self.landmarks), self.word_chromosome, self.dimensions)

    def probabilities(
        self, similarities: NDArray[np.float32], file: Inputs
    ) -> dict[str, NDArray[np.float64]]:
        """By label, that of each node of its tree. `similarities` are the file's under the kernel."""
        regions = int(count(file.profiles))
        carried = carried_scores(self.bridge, file)
        return {
            label: head.probabilities(similarities, regions, carried.get(label))
            for label, head in self.by_label.items()
        }


def carried_scores(bridge: Bridge | None, file: Inputs) -> dict[str, NDArray[np.float32]]:
    """What the human atlas says of a file of another species."""
    return {} if bridge is None or file.shapes is None else bridge.scores(file.profiles, file.shapes)
