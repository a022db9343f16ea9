"""What the models are fine-tuned on: a bounded choice of files, their altered copies, and their labels."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from peakmatch.labels import PARTIAL_PEAKS
from peakmatch.regions.region_set import RegionSet

MAX_EXAMPLES = 2000
FORMS = 3
_CODE_STEPS = 30

Column = NDArray[np.str_]
Labels = Iterable[Mapping[str, str]]


def forms(regions: RegionSet) -> tuple[RegionSet, RegionSet, RegionSet]:
    """A file, its strongest quarter, and the summits of a random half: what other callers and depths give."""
    half = regions.take(np.sort(np.random.default_rng(len(regions)).permutation(len(regions))[::2]))
    summits = RegionSet.sorting(half.assembly, half.middle, half.middle + 1, half.signal)
    return regions, regions.strongest(0.25), summits


def label_columns(labels: Labels) -> tuple[Column, Column, Column]:
    """Targets, biosamples and tissues. Selected sites show where a file is from, but not its target."""
    rows = [
        (
            "" if row.get("peaks") in PARTIAL_PEAKS else row.get("target", ""),
            row.get("biosample", ""),
            row.get("tissue", ""),
        )
        for row in labels
    ]
    target, biosample, tissue = np.array(rows).T
    return target, biosample, tissue


def choose_examples(labels: Labels, rng: np.random.Generator) -> NDArray[np.int64]:
    """All rows or, of too many, the first few of every value of every label, drawn at random."""
    columns = label_columns(labels)
    order = rng.permutation(len(columns[0]))
    turn = np.min([_turns(column[order]) for column in columns], axis=0)
    return np.sort(order[np.argsort(turn, kind="stable")[:MAX_EXAMPLES]])


def _turns(values: Column) -> NDArray[np.int64]:
    """How many earlier rows have the same value."""
    order = np.argsort(values, kind="stable")
    turns = np.empty(len(values), dtype=np.int64)
    turns[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return turns


def label_codes(columns: Iterable[Column], dimensions: int, *, balance: float) -> NDArray[np.float64]:
    """A point for each file, the sum of one direction for each of its values, less the labelled files' mean.

    A value's length is its number of files to the power `-balance`, since regression favours large classes.
    A file with no value is at 0. There are no dimensions if no column tells any files apart.
    """
    member = hstack([_indicators(column) for column in columns], format="csr")
    sizes, labelled = member.sum(axis=0), member.sum(axis=1) > 0
    if not len(sizes):
        return np.zeros((len(labelled), 0))
    codes = member @ (sizes[:, None] ** -balance * _directions(np.sqrt(sizes), min(dimensions, len(sizes))))
    return codes - np.outer(labelled, codes[labelled].mean(axis=0))


def _indicators(column: Column) -> csr_array:
    """Shape (files, values); with no value if there is only one."""
    rows = np.flatnonzero(column != "")
    values, value = np.unique(column[rows], return_inverse=True)
    if len(values) < 2:
        return csr_array((len(column), 0))
    return csr_array((np.ones(len(rows)), (rows, value)), (len(column), len(values)))


def _directions(weights: NDArray[np.float64], dimensions: int) -> NDArray[np.float64]:
    """Unit vectors as near to orthogonal as the dimensions allow, those of most weight most nearly so."""
    directions = np.random.default_rng(0).normal(size=(len(weights), dimensions))
    for _ in range(_CODE_STEPS):
        crowding, axes = np.linalg.eigh(directions.T * weights @ directions)
        directions = directions @ (axes / np.sqrt(crowding)) @ axes.T
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return directions
