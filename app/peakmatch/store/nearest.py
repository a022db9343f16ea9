"""Inner-product search in memory: exact in one cell, or over the nearest of many.

FAISS is imported late, so that a store with no sets stays light.
"""

import json
from typing import Any, BinaryIO, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

_RECALL = 0.995
_LEAST_SHARE = 0.025  # a query may lie further from the stored sets than they do from each other
_TRIALS = 400
_SCANNED_PER_HIT = 200


class Allowed:
    """The pks that a search may find. While one is reused, an index counts its vectors only once."""

    def __init__(self, marked: NDArray[np.bool_]) -> None:
        self.marked, self.bits = marked, np.packbits(marked, bitorder="little")


class Nearest:
    """Vectors by set pk. Not safe to share between threads."""

    def __init__(self, ivf: Any, share: float = 1.0) -> None:
        self._ivf = ivf
        self._share = share  # of all vectors, how many a search compares
        self._centroids = ivf.quantizer.reconstruct_n(0, ivf.nlist)
        self._cell_of = np.empty(0, dtype=np.int32)  # by pk, and only where there are many cells
        self._counts: WeakKeyDictionary[object, NDArray[np.int64]] = WeakKeyDictionary()
        for cell in range(ivf.nlist):
            self._note(self._pks_in(cell), cell)

    @classmethod
    def exact(cls, dimensions: int) -> Self:
        return cls(_empty_ivf(np.zeros((1, dimensions), dtype=np.float32)))

    @classmethod
    def partitioned(cls, pks: NDArray[np.int64], vectors: NDArray[np.float32]) -> Self:
        """Cluster the vectors, and learn from some of them how widely a search must look."""
        import faiss

        means = faiss.Kmeans(vectors.shape[1], cells_for(len(pks)), spherical=True, niter=8)
        means.cp.max_points_per_centroid, means.cp.min_points_per_centroid = 48, 1
        means.train(vectors)
        nearest = cls(_empty_ivf(means.centroids))
        nearest.add(pks, vectors)
        queries = vectors[:: max(1, len(pks) // _TRIALS)].copy()
        _, truth = faiss.knn(queries, vectors, 11, faiss.METRIC_INNER_PRODUCT)
        sizes = np.bincount(nearest._cell_of[pks], minlength=nearest.cells)
        needed = []
        for query, rows in zip(queries, truth[:, 1:], strict=True):  # the first is the query itself
            order = nearest._cells_near(query)
            needed += np.cumsum(sizes[order])[np.argsort(order)[nearest._cell_of[pks[rows]]]].tolist()
        nearest._share = max(float(np.quantile(needed, _RECALL)) / len(pks), _LEAST_SHARE)
        return nearest

    @classmethod
    def read(cls, file: BinaryIO) -> Self:
        import faiss

        share = json.loads(file.readline())
        return cls(faiss.read_index(faiss.PyCallbackIOReader(file.read)), share)

    def write(self, file: BinaryIO) -> None:
        import faiss

        file.write(f"{self._share}\n".encode())
        faiss.write_index(self._ivf, faiss.PyCallbackIOWriter(file.write))

    def __len__(self) -> int:
        return self._ivf.ntotal

    @property
    def cells(self) -> int:
        return self._ivf.nlist

    def contents(self) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """A copy of all pks and vectors."""
        from faiss import rev_swig_ptr

        lists, size = self._ivf.invlists, self._ivf.code_size
        filled = [cell for cell in range(self.cells) if lists.list_size(cell)]
        codes = [rev_swig_ptr(lists.get_codes(cell), lists.list_size(cell) * size) for cell in filled]
        pks = np.concatenate([self._pks_in(cell) for cell in filled])
        return pks, np.concatenate(codes).view(np.float32).reshape(len(pks), -1)

    def add(self, pks: NDArray[np.int64], vectors: NDArray[np.float32]) -> None:
        from faiss.contrib.ivf_tools import add_preassigned

        cells = self._ivf.quantizer.assign(vectors, 1).ravel()
        add_preassigned(self._ivf, vectors, cells, pks)
        self._note(pks, cells)
        self._counts.clear()

    def remove(self, pks: NDArray[np.int64]) -> int:
        """How many of them it held."""
        self._counts.clear()
        if self.cells > 1:  # spares a pass over all cells when every set is new
            pks = pks[pks < len(self._cell_of)]
            pks = pks[self._cell_of[pks] >= 0]
            self._cell_of[pks] = -1
        return self._ivf.remove_ids(pks) if len(pks) else 0

    def search(self, query: NDArray[np.float32], k: int, allowed: Allowed | None) -> list[tuple[float, int]]:
        """The best `(score, pk)` pairs among the pks that are `allowed`."""
        import faiss

        faiss.omp_set_num_threads(1)  # set per thread; requests already run side by side
        cells = self._cells_to_scan(query, k, allowed)
        params = faiss.SearchParametersIVF(nprobe=len(cells))
        if allowed is not None:
            params.sel = selector = faiss.IDSelectorBitmap(allowed.bits)  # noqa: F841
        scores, pks = np.empty(k, dtype=np.float32), np.empty(k, dtype=np.int64)
        unused = np.zeros(len(cells), dtype=np.float32)
        # The Python form of this call takes no parameters.
        arrays = map(faiss.swig_ptr, (cells, unused, scores, pks))
        self._ivf.search_preassigned_c(1, faiss.swig_ptr(query), k, *arrays, False, params)
        return [(score, pk) for score, pk in zip(scores.tolist(), pks.tolist(), strict=True) if pk >= 0]

    def _cells_to_scan(
        self, query: NDArray[np.float32], k: int, allowed: Allowed | None
    ) -> NDArray[np.int64]:
        """A filter widens the search until it has seen as many allowed vectors, or all of them."""
        order = self._cells_near(query)
        if self.cells == 1:
            return order
        if (sizes := self._sizes(allowed)).any():
            order = order[sizes[order] > 0]
        wanted = max(self._share * len(self), _SCANNED_PER_HIT * k)
        return order[: 1 + np.searchsorted(np.cumsum(sizes[order]), wanted)]

    def _sizes(self, allowed: Allowed | None) -> NDArray[np.int64]:
        """How many allowed vectors each cell holds."""
        if (key := allowed or self) not in self._counts:
            cells = self._cell_of
            if allowed is not None:
                cells = cells[np.flatnonzero(allowed.marked[: len(cells)])]
            self._counts[key] = np.bincount(cells + 1, minlength=self.cells + 1)[1:]
        return self._counts[key]

    def _cells_near(self, query: NDArray[np.float32]) -> NDArray[np.int64]:
        return np.argsort(-(self._centroids @ query))

    def _pks_in(self, cell: int) -> NDArray[np.int64]:
        from faiss import rev_swig_ptr

        size = self._ivf.invlists.list_size(cell)
        return rev_swig_ptr(self._ivf.invlists.get_ids(cell), size) if size else np.empty(0, dtype=np.int64)

    def _note(self, pks: NDArray[np.int64], cells: NDArray[np.int64] | int) -> None:
        if self.cells > 1 and len(pks):
            if (missing := int(pks.max()) + 1 - len(self._cell_of)) > 0:
                self._cell_of = np.pad(self._cell_of, (0, missing + 1024), constant_values=-1)
            self._cell_of[pks] = cells


def cells_for(vectors: int) -> int:
    return int(2 * vectors**0.5)


def _empty_ivf(centroids: NDArray[np.float32]) -> Any:
    import faiss

    quantizer = faiss.IndexFlatIP(centroids.shape[1])
    quantizer.add(centroids)
    return faiss.IndexIVFFlat(quantizer, centroids.shape[1], len(centroids), faiss.METRIC_INNER_PRODUCT)
