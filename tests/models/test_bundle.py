import gzip
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
import safetensors.numpy
from numpy.typing import NDArray

from peakmatch.analysis import fingerprint as fingerprints
from peakmatch.errors import BundleError
from peakmatch.examples import example_peaks
from peakmatch.models import cache, storage
from peakmatch.models.bundle import MANIFEST, Bundle


@pytest.fixture
def copy(shipped, tmp_path):
    return shutil.copytree(shipped.bundle.path, tmp_path / "bundle")


def test_the_shipped_bundle_is_small_and_serves_both_human_assemblies(shipped):
    sizes = [path.stat().st_size for path in shipped.bundle.path.iterdir()]
    assert max(sizes) <= 50_000_000
    assert sum(sizes) <= 100_000_000
    about = shipped.describe()
    assert about["genomes"] == ["hg19", "hg38"]
    assert [model["name"] for model in about["models"]] == ["region-set2vec", "re-vae"]
    assert list(about["labels"]) == ["target", "biosample", "tissue"]


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(b"cut")])
def test_a_damaged_part_is_named(copy, damage, tmp_path, monkeypatch):
    monkeypatch.setenv("PEAKMATCH_CACHE", str(tmp_path / "cache"))
    damage(Bundle.load(copy).first.parts["atlas"].path)
    with pytest.raises(BundleError, match=r"atlas\.safetensors\.gz is missing or damaged"):
        Bundle.load(copy).describe()


def test_a_later_format_asks_for_an_upgrade(copy):
    (copy / MANIFEST).write_text(json.dumps(Bundle.load(copy).manifest | {"format": 99}))
    with pytest.raises(BundleError, match="newer peakmatch"):
        Bundle.load(copy)


@pytest.mark.parametrize("manifest", [None, "", "[]", "{}"])
def test_a_folder_that_is_no_bundle_is_refused(tmp_path, manifest):
    if manifest is not None:
        (tmp_path / MANIFEST).write_text(manifest)
    with pytest.raises(BundleError, match="not a bundle"):
        Bundle.load(tmp_path)


def test_a_part_is_a_safetensors_file_and_outlives_changes_of_its_class():
    @dataclass
    class Before:
        flags: NDArray[np.bool_]
        gone: str
        weights: NDArray[np.float64]

    @dataclass
    class After:
        weights: NDArray[np.float64]
        added: int = 7

    before = Before(np.array([True, False, True]), "x", np.arange(6.0).reshape(2, 3).T)
    arrays = safetensors.numpy.load(gzip.decompress(data := storage.dump(before)))
    np.testing.assert_array_equal(arrays["0"], before.flags, strict=True)
    np.testing.assert_array_equal(arrays["1"], before.weights, strict=True)
    after = storage.load(After, data)
    assert (after.weights.tolist(), after.added) == (before.weights.tolist(), 7)


@pytest.fixture
def small(released, tmp_path, monkeypatch):
    monkeypatch.setenv("PEAKMATCH_CACHE", str(tmp_path / "cache"))
    return shutil.copytree(released / "bundle", tmp_path / "small")


def vectors(path):
    return Bundle.load(path).first.atlas.vectors["re-vae"].tolist()


def test_later_runs_read_the_cache_alone(small):
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(vectors, [small] * 4)
    for part in Bundle.load(small).parts:
        part.path.unlink()
    assert [*others, vectors(small)] == [first] * 4
    assert not list(cache.folder().glob(".*"))


@pytest.mark.parametrize("kept", [0, 5, 200, -1])
def test_a_cache_entry_that_was_cut_short_is_made_again(small, kept):
    expected = vectors(small)
    for entry in cache.folder().iterdir():
        data = entry.read_bytes()
        entry.unlink()
        entry.write_bytes(data[:kept])
    assert vectors(small) == expected


def test_a_cache_that_cannot_be_written_is_done_without(small, monkeypatch):
    expected = vectors(small)
    monkeypatch.setenv("PEAKMATCH_CACHE", str(small / MANIFEST))
    assert vectors(small) == expected


def test_a_fingerprint_of_an_unknown_format_is_refused(shipped, monkeypatch):
    found = fingerprints.reference_fingerprint(shipped, shipped.atlas.references[0].id)
    with monkeypatch.context() as patch:
        patch.setattr(fingerprints, "FORMAT", 99)
        data = found.to_bytes()
    with pytest.raises(BundleError, match="format 99"):
        fingerprints.Fingerprint.from_bytes(data)


@pytest.mark.parametrize(
    ("kept", "said"), [("1", "on chr1 only, 8% of"), ("2|3|X", "on chr2, chr3, chrX only"), ("[0-9]+", None)]
)
def test_a_file_of_few_chromosomes_is_told_so(shipped, kept, said):
    rows = re.findall(rf"^chr(?:{kept})\t.*\n", example_peaks(shipped).decode(), re.MULTILINE)
    warnings = fingerprints.fingerprint(shipped, "".join(rows).encode(), genome="hg38").input.warnings
    assert said in warnings[0] if said else not warnings
