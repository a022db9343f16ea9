import pytest

import peakmatch
from peakmatch.examples import example_peaks


def mixed(bundle, sizes, target="H3K27ac"):
    return b"".join(
        example_peaks(bundle, target=target, biosample=line, peaks=size) for line, size in sizes.items()
    )


@pytest.mark.parametrize("method", ["head", "pcc"])
def test_a_mixture_is_named_and_gets_no_single_biosample(shipped, method):
    result = peakmatch.search(mixed(shipped, {"K562": 15_000, "HeLa-S3": 15_000}), method=method)
    assert {part.label for part in result.mixture.parts} == {"K562", "HeLa-S3"}
    assert [part.share for part in result.mixture.parts] == pytest.approx([0.5, 0.5], abs=0.21)
    for key in ("biosample", "tissue"):
        assert (result.predictions[key].answer, result.predictions[key].reason) == (
            None,
            result.mixture.message,
        )
    assert result.predictions["target"].label == "H3K27ac"


def test_the_larger_part_comes_first(shipped):
    larger, smaller = peakmatch.predict(mixed(shipped, {"K562": 12_000, "GM12878": 24_000})).mixture.parts
    assert (larger.label, smaller.label) == ("GM12878", "K562")
    assert larger.share > 0.5


@pytest.mark.parametrize("stated", ["K562", "GM12878"])
def test_a_mixture_never_agrees(shipped, stated):
    file = peakmatch.check_file(
        mixed(shipped, {"K562": 15_000, "GM12878": 15_000}), labels={"cell line": stated}
    )
    assert (file.verdict, file.checks[0].cause, len(file.mixture.parts)) == ("unsure", "mixed", 2)


def test_real_files_of_one_biosample_are_no_mixtures(shared):
    files = sorted((shared / "real").glob("*Peak.gz"))
    assert files
    assert [path.name for path in files if peakmatch.predict(path).mixture] == []
