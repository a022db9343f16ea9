from dataclasses import replace

import numpy as np
import pytest

from peakmatch.evaluation import ablation, baselines, product
from peakmatch.evaluation.fold import Fold, Setup
from peakmatch.evaluation.plan import SplitOptions, make_plan
from peakmatch.evaluation.representations import move_to
from peakmatch.training.corpus import Corpus
from peakmatch.training.settings import PAPER_VAE


@pytest.fixture
def first_fold(tiny, settings, tmp_path_factory, monkeypatch):
    """Fits without the first four files, and gives the first file's scores by every method."""
    monkeypatch.setattr(
        baselines, "PAPER_VAE", replace(PAPER_VAE, features=300, epochs=2, min_active_share=0.1)
    )
    paper_word2vec = replace(settings.word2vec, universe="union", start_from_svd=False)

    def run(samples):
        parted = [
            replace(one, labels=one.labels | {"part": str(row // 4)}) for row, one in enumerate(samples)
        ]
        plan = make_plan(Corpus(parted), SplitOptions(fold_column="part", tasks=("target",)), settings)
        # Without the shipped maps, the fold has to fit its own.
        setup = Setup(
            plan, replace(tiny[1], maps=None, assemblies={"hg19": tiny[1].primary}), settings, paper_word2vec
        )
        fold = Fold(setup, plan.splits[0], "0", tmp_path_factory.mktemp("fold"))
        for part in (
            product.score,
            baselines.baselines,
            baselines.paper_re_vae,
            ablation.stages,
            ablation.paper,
        ):
            part(fold)
        own = [record for record in fold.records if record["record"] == "choices" and record["row"] == 0]
        own = [record for record in own if record["task"] == "target"]
        return fold.bundle.version, {
            (record["method"], record["variant"]): record["scores"] for record in own
        }

    return run


def test_held_out_files_and_labels_cannot_reach_their_folds_fit(tiny, first_fold):
    hg19, tiles = tiny[1].primary, tiny[1].tiles
    samples = [
        replace(sample, assembly=hg19, kept=move_to(hg19, sample.regions().strongest(0.15), tiles))
        for sample in tiny[0].samples
    ]
    version, scores = first_fold(samples)
    assert len({method for method, _ in scores}) == 19

    lie = {"target": "CTCF", "biosample": "HeLa-S3", "tissue": "cervix"}
    others = [replace(one, labels=lie, kept=one.regions().strongest(0.5)) for one in samples[13:]]
    relabelled = replace(samples[0], labels=lie | {"target": "POLR2A"})
    same_version, same_scores = first_fold([relabelled, *others, *samples[4:]])
    assert same_version == version
    assert same_scores.keys() == scores.keys()
    for key, values in scores.items():
        np.testing.assert_allclose(same_scores[key], values, atol=1e-5, err_msg=str(key))

    # The same change to training files does show, in every method.
    new_version, new_scores = first_fold([*samples[:4], *others, *samples[7:]])
    assert new_version != version
    assert [key for key, values in scores.items() if np.allclose(new_scores[key], values, atol=1e-5)] == []
