"""A table gives what its file gives. RE-VAE's vector depends on the signal, so a wrong column would show."""

import gzip
import io

import pandas as pd
import polars as pl
import pyranges
import pytest

import peakmatch

NARROW_PEAK = ["chrom", "start", "end", "name", "score", "strand", "signalValue", "pValue", "qValue", "peak"]


def pandas_table(path):
    return pd.read_csv(path, sep="\t", names=NARROW_PEAK)


def polars_table(path):
    return pl.read_csv(path, separator="\t", has_header=False, new_columns=NARROW_PEAK)


def bioframe_table(path):
    import bioframe

    return bioframe.read_table(path, schema="narrowPeak")


FORMS = {
    "text path": str,
    "bytes": lambda path: path.read_bytes(),
    "gzipped file object": lambda path: io.BytesIO(gzip.compress(path.read_bytes(), 1)),
    "text file object": lambda path: io.StringIO(path.read_text()),
    "pandas": pandas_table,
    "pandas without names": lambda path: pd.read_csv(path, sep="\t", header=None),
    "pandas in reverse": lambda path: pandas_table(path).iloc[::-1, ::-1],
    "pandas indexed by chromosome": lambda path: pandas_table(path).set_index("chrom"),
    "pandas indexed by interval": lambda path: pandas_table(path).set_index(NARROW_PEAK[:3]),
    "pandas with float coordinates": lambda path: pandas_table(path).astype({"start": float, "end": float}),
    "pandas with blanks": lambda path: pandas_table(path).assign(name=None, strand=pd.NA),
    "pandas with odd text": lambda path: pandas_table(path).assign(name='a\tb\n"c', read=1),
    "pandas with a signal": lambda path: pandas_table(path).rename(columns={"signalValue": "signal"})[
        ["chrom", "start", "end", "signal"]
    ],
    "bioframe": bioframe_table,
    "PyRanges": lambda path: pyranges.read_bed(str(path)),
    "polars": polars_table,
    "polars without names": lambda path: pl.read_csv(path, separator="\t", has_header=False),
    "polars with odd text": lambda path: polars_table(path).with_columns(name=pl.lit('a\tb\n"c')),
    "polars, lazy, with lists": lambda path: polars_table(path).lazy().with_columns(genes=pl.lit(["a", "b"])),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_has_its_vector(peak_file, form):
    expected = peakmatch.embed(peak_file, model="re-vae")
    found = peakmatch.embed(FORMS[form](peak_file), model="re-vae", strict=True)
    assert (found.input.regions, found.input.has_signal, found.input.warnings) == (5000, True, [])
    assert found.vector == expected.vector


def test_the_signal_matters_to_that_vector(peak_file):
    table = pandas_table(peak_file)
    other = table.assign(signalValue=table["signalValue"].to_numpy()[::-1])
    assert peakmatch.embed(other, model="re-vae").vector != peakmatch.embed(table, model="re-vae").vector


def test_a_table_of_something_else_is_refused():
    with pytest.raises(peakmatch.PeakmatchError, match="chromosome, start and end"):
        peakmatch.predict(pd.DataFrame({"gene": ["MYC", "TP53"], "colour": ["red", "blue"]}))
    with pytest.raises(TypeError, match="not a list"):
        peakmatch.predict(["a.bed", "b.bed"])


def test_results_turn_into_frames(peak_file):
    found = peakmatch.search(peak_file, k=3)
    for frame in (found.to_pandas(), found.to_polars()):
        assert list(frame["score"]) == [one.score for one in found.neighbors]
        assert list(frame["target"]) == [one.labels["target"] for one in found.neighbors]
    predictions = peakmatch.predict(peak_file).to_pandas().set_index("key")
    assert predictions.loc["tissue", "label"] == found.predictions["tissue"].label
    embedded = peakmatch.embed(peak_file)
    assert embedded.to_polars().row(0) == (peak_file.name, *embedded.vector)


def test_a_notebook_shows_names_as_text(peak_file):
    found = peakmatch.search(peak_file, k=1, name="<img src=x onerror=alert(1)>")
    html = found._repr_html_()
    assert "<img" not in html
    assert "&lt;img src=x" in html
    assert found.neighbors[0].name in html
