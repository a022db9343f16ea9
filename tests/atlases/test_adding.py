import csv
from dataclasses import replace

import numpy as np
import pytest

from peakmatch.analysis.fingerprint import fingerprint
from peakmatch.analysis.predictions import predict
from peakmatch.errors import InputError
from peakmatch.examples import example_peaks
from peakmatch.fitting.heads import MAX_LANDMARKS, fit_heads, representatives
from peakmatch.models.atlas import Atlas
from peakmatch.models.bundle import Bundle
from peakmatch.models.inputs import Copies
from peakmatch.models.references import References
from peakmatch.models.writing import replace_atlases
from peakmatch.training import new_files
from peakmatch.training.extending import extend_bundle
from tests.atlases.test_project_sheets import encode_row


def few_of(atlas, count):
    rows = np.linspace(0, len(atlas.references) - 1, count).astype(int)
    inputs, copied = atlas.inputs.take(rows), np.flatnonzero(np.isin(atlas.copies.file, rows))
    copies = Copies(
        atlas.copies.inputs.take(copied),
        rows.searchsorted(atlas.copies.file[copied]),
        atlas.copies.small[copied],
    )
    references = References.of(replace(atlas.references[row], accession=f"OLD{count}-{row}") for row in rows)
    return Atlas(
        references, inputs.vectors, inputs.profiles, atlas.figures[rows], shapes=inputs.shapes, copies=copies
    )


@pytest.fixture(scope="module")
def base(shipped, tmp_path_factory):
    """The shipped encoders with a few references each, which refit quickly."""
    human, mouse = replace(shipped), replace(shipped.bundle.species["mouse"])
    human.atlas, mouse.atlas = few_of(shipped.atlas, 24), few_of(mouse.atlas, 8)
    changes = {
        species.name: (
            species.atlas,
            fit_heads(species.encoder, species.atlas, shipped.schema, ["target", "biosample"], human=lender),
        )
        for species, lender in ((human, None), (mouse, human))
    }
    return replace_atlases(tmp_path_factory.mktemp("base"), shipped.bundle, changes, shipped.schema)


def peaks(shipped, seed, target="CTCF", biosample="K562", **options):
    return example_peaks(shipped.bundle, seed=seed, target=target, biosample=biosample, peaks=4000, **options)


def write_sheet(folder, header, *rows):
    """Each row starts with its file's content."""
    for number, (content, *_) in enumerate(rows):
        (folder / f"{number}.bed").write_bytes(content)
    lines = [f"file,{header}", *(",".join([f"{number}.bed", *row[1:]]) for number, row in enumerate(rows))]
    (folder / "sheet.csv").write_text("\n".join(lines))
    return folder / "sheet.csv"


def test_two_commands_add_encode_past_bad_and_known_files(cli, host, base, shipped, tmp_path, monkeypatch):
    known = base.first.atlas.references[0]
    served = {
        "F0": peaks(shipped, 0),
        "F1": peaks(shipped, 1),
        "F2": peaks(shipped, 1),
        "F3": b"no peaks here\n",
        known.accession: peaks(shipped, 2),
    }
    host.files = {f"/{name}.bed": data for name, data in served.items()}
    table = [
        encode_row(
            name, f"X{name}", File_download_URL=f"{host.url}/{name}.bed", Experiment_target="ZNF999-human"
        )
        for name in [*served, "GONE"]
    ]
    with (tmp_path / "metadata.tsv").open("w") as file:
        writer = csv.DictWriter(file, table[0], delimiter="\t")
        writer.writeheader()
        writer.writerows(table)
    monkeypatch.setenv("PEAKMATCH_BUNDLE", str(base.path))
    assert cli("sheet", "encode", tmp_path / "metadata.tsv", "--out", tmp_path / "encode.tsv").status == 0
    done = cli("atlas", "add", tmp_path / "encode.tsv", "--out", tmp_path / "out")

    assert done.status == 0, done.err
    assert "Added 2 human files; left out 4, of which 2 could not be used." in done.out
    left_out = {
        line.split("/")[3].split(".")[0]: line for line in done.err.splitlines() if "Left out" in line
    }
    assert "line 3 covers the same regions" in left_out["F2"]
    assert "no readable peaks" in left_out["F3"]
    assert "404" in left_out["GONE"]
    assert f"{known.id} has its accession" in left_out[known.accession]
    bundle = Bundle.load(tmp_path / "out")
    assert bundle.encoders == base.encoders
    assert list(bundle.first.atlas.references)[:-2] == list(base.first.atlas.references)
    np.testing.assert_array_equal(bundle.first.atlas.profiles[:-2], base.first.atlas.profiles)
    added = fingerprint(base, served["F1"])
    np.testing.assert_array_equal(bundle.first.atlas.vectors["re-vae"][-1], added.vectors["re-vae"])
    assert predict(bundle.first, fingerprint(bundle, peaks(shipped, 3)))["target"].label == "ZNF999"
    assert len(bundle.species["mouse"].bridge.points) == len(bundle.first.atlas.references)

    again = cli("atlas", "add", tmp_path / "encode.tsv", "--out", tmp_path / "out")
    assert "Added no file" in again.out
    assert Bundle.load(tmp_path / "out").version == bundle.version


class Interruption(BaseException):
    pass


def test_an_interrupted_run_adds_both_species_and_a_label_of_ones_own(base, shipped, tmp_path, monkeypatch):
    mouse = shipped.bundle.species["mouse"].atlas.references[0].labels
    taken = base.first.atlas.references[0].name
    sheet = write_sheet(
        tmp_path,
        "sample,Cell line,State,donor",
        (peaks(shipped, 0), taken, "k-562", "treated > Hot", "Smith"),
        (peaks(shipped, 1), taken, "K562", "hot", "Smith"),
        (peaks(shipped, 2, biosample="HeLa-S3"), "c", "HeLa-S3", "treated > cold", "Smith"),
        (peaks(shipped, 3, biosample="HeLa-S3"), "d", "NA", "cold", "Smith"),
        (peaks(shipped, 4, mouse["target"], mouse["biosample"], genome="mm10"), "e", "MEL", "", "Smith"),
    )

    def until_the_heads(steps, description):
        if description == "Fitting label heads":
            raise Interruption
        return steps

    options = {"labels": ["state"], "ignore": ["Donor"]}
    with pytest.raises(Interruption):
        extend_bundle(base, sheet, tmp_path / "out", progress=until_the_heads, **options)
    (tmp_path / "3.bed").write_bytes(changed := peaks(shipped, 5, biosample="HeLa-S3"))
    embedded = []
    monkeypatch.setattr(
        new_files,
        "fingerprint",
        lambda bundle, data, genome: embedded.append(data) or fingerprint(bundle, data, genome=genome),
    )
    done = extend_bundle(base, sheet, tmp_path / "out", **options)

    assert embedded == [changed]
    assert done.added == {"human": 4, "mouse": 1}
    assert not list((tmp_path / "out").glob(".*"))
    human = done.bundle.first
    references = list(human.atlas.references)
    assert len({reference.id for reference in references}) == len(references)
    assert [reference.labels.get("biosample") for reference in references[-4:]] == [
        "K562",
        "K562",
        "HeLa-S3",
        None,
    ]
    assert "donor" not in human.atlas.references.labels
    state = predict(human, fingerprint(human, peaks(shipped, 6)))["state"]
    assert (state.label, state.references, state.broader[0].label) == ("Hot", 2, "treated")
    assert done.bundle.species["mouse"].atlas.references[8].id == "ref-mouse-e"


def test_peaks_at_random_teach_nothing(base, tmp_path):
    starts = np.random.default_rng(0).integers(20_000_000, 90_000_000, 3000).tolist()
    random = "".join(f"chr{2 + start % 10}\t{start}\t{start + 300}\n" for start in starts).encode()
    sheet, left = write_sheet(tmp_path, "genome,target", (random, "hg38", "CTCF")), []
    with pytest.raises(InputError, match="no bundle was written"):
        extend_bundle(base, sheet, tmp_path / "out", leave_out=left.append)
    assert "no better than random" in left[0].reason
    with pytest.raises(InputError, match="Cannot predict donor"):
        extend_bundle(base, sheet, tmp_path / "out", labels=["donor"])


def test_a_label_that_few_files_have_gets_landmarks_among_many_values():
    many, few = np.arange(20 * MAX_LANDMARKS).astype(str), np.full(20 * MAX_LANDMARKS, "", dtype="U1")
    few[:10] = list("aaaaabbbbb")
    assert representatives([many, few], len(many))[:10].tolist() == list(range(10))
