from base64 import b64encode

import numpy as np

from peakmatch.features.checks import pairs
from peakmatch.features.checks.likeness import Likeness
from peakmatch.features.checks.sketches import sketch
from peakmatch.models.universe import unpack
from peakmatch_client.checks import FileEvidence


def test_a_duplicate_is_found_among_more_files_than_a_check_takes():
    sketches = np.random.default_rng(0).integers(2**63, size=(pairs.MAX_FILES + 1, 8), dtype=np.uint64)
    sketches[-1] = sketches[17]
    sketches[-1, 0] ^= 7
    run = [
        FileEvidence(file=str(row), verdict="unsure", sketch=b64encode(words.tobytes()).decode())
        for row, words in enumerate(sketches)
    ]
    assert [found.rows for found in pairs.compare(run).findings] == [[17, pairs.MAX_FILES]]


def test_the_shortlist_holds_the_nearest_reference(shipped):
    sketches = sketch(shipped.atlas.profiles)[:600]
    exact = np.corrcoef(unpack(sketches), dtype=np.float32) - np.eye(len(sketches))
    likeness, rows = Likeness(sketches), np.flatnonzero(exact.max(axis=1) > 0.7)
    found = [likeness.nearest(row, np.arange(len(sketches)) != row)[1] for row in rows]
    assert len(rows) > 50
    np.testing.assert_allclose(found, exact.max(axis=1)[rows], atol=0.02)
