import json
import shutil

import pytest

from peakmatch.errors import BundleError
from peakmatch.models.bundle import MANIFEST, Bundle


@pytest.fixture
def copy(shipped, tmp_path):
    return shutil.copytree(shipped.bundle.path, tmp_path / "bundle")


def test_the_shipped_bundle_is_small_and_serves_both_human_assemblies(shipped):
    assert sum(path.stat().st_size for path in shipped.bundle.path.iterdir()) <= 50_000_000
    about = shipped.bundle.describe()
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
