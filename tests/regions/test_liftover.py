import numpy as np
import pytest

from peakmatch.errors import InputError
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.liftover import Liftover
from peakmatch.regions.region_set import RegionSet

OLD = Assembly("old", {"chr1": 1000, "chr2": 1000})
NEW = Assembly("new", {"chr1": 2000, "chr2": 500})
# chr1: 100-200 moves to 300-400, 50 bases are lost, and 250-350 follows on. chr2: 0-100 is reversed.
CHAIN = """chain 9 1 1000 + 100 350 1 2000 + 300 500 1
100 50 0
100

chain 9 2 1000 + 0 100 2 500 - 10 110 2
100
"""


def lifted(liftover, chromosome, start, end):
    source = liftover.source
    (offset,) = source.offsets[source.find([chromosome])]
    left, right, whole = liftover.lift(
        RegionSet(source, np.array([offset + start]), np.array([offset + end]))
    )
    return liftover.target.rows(left, right)[0] if whole[0] else None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (("chr1", 100, 200), ("chr1", 300, 400)),
        (("chr1", 150, 300), ("chr1", 350, 450)),
        (("chr2", 0, 30), ("chr2", 460, 490)),
    ],
)
def test_an_interval_lifts_there_and_back(old, new):
    liftover = Liftover.from_chain(CHAIN, OLD, NEW)
    assert lifted(liftover, *old) == new
    assert lifted(liftover.inverse, *new) == old


@pytest.mark.parametrize(
    "old", [("chr1", 99, 150), ("chr1", 150, 201), ("chr1", 195, 255), ("chr2", 500, 600)]
)
def test_an_interval_with_a_lost_end_or_most_of_its_length_does_not_lift(old):
    assert lifted(Liftover.from_chain(CHAIN, OLD, NEW), *old) is None


def test_a_second_alignment_inside_a_block_does_not_hide_it():
    chain = CHAIN + "\nchain 1 1 1000 + 110 120 1 2000 + 900 910 3\n10\n"
    assert lifted(Liftover.from_chain(chain, OLD, NEW), "chr1", 150, 200) == ("chr1", 350, 400)


@pytest.mark.parametrize("text", ["chr1\t1\t2\n", "chain 9 1\n", CHAIN.replace("50 0", "fifty")])
def test_what_is_no_chain_is_refused(text):
    with pytest.raises(InputError, match="chain file"):
        Liftover.from_chain(text, OLD, NEW)
