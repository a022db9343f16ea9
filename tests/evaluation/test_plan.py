from dataclasses import replace

import pytest

from peakmatch.errors import InputError
from peakmatch.evaluation.plan import SplitOptions, make_plan
from peakmatch.training.corpus import Corpus


def with_columns(corpus, **columns):
    return Corpus(
        [
            replace(one, labels=one.labels | {name: value(one.labels) for name, value in columns.items()})
            for one in corpus.samples
        ]
    )


def test_a_split_by_file_warns_and_a_grouped_one_keeps_groups_whole(tiny, settings):
    corpus, _ = tiny
    assert "not grouped" in make_plan(corpus, SplitOptions(), settings).warnings[0]
    plan = make_plan(corpus, SplitOptions(group=" Biosample"), settings)
    assert plan.warnings == []
    assert [task.name for task in plan.tasks] == ["target", "tissue"]
    assert len(set(zip(corpus.column("biosample"), plan.splits[0].fold, strict=True))) == 4
    assert len(plan.splits[0].folds) == 4


def test_given_folds_that_cut_a_group_warn(tiny, settings):
    corpus = with_columns(tiny[0], part=lambda labels: labels["target"])
    [warning] = make_plan(corpus, SplitOptions(group="biosample", fold_column="part"), settings).warnings
    assert "not grouped by biosample: 4 of its values" in warning


def test_a_copy_in_another_fold_warns(tiny, settings):
    samples = tiny[0].samples
    corpus = Corpus([*samples[:-1], replace(samples[0], labels=samples[-1].labels)])
    [warning] = make_plan(corpus, SplitOptions(group="biosample"), settings).warnings
    assert "same peaks" in warning


def test_the_seed_draws_the_folds(tiny, settings):
    plans = [make_plan(tiny[0], SplitOptions(), replace(settings, seed=seed)) for seed in (1, 1, 2)]
    first, again, other = (plan.splits[0].fold.tolist() for plan in plans)
    assert first == again != other


def test_a_sheet_with_tasks_and_folds_runs_the_scored_tasks(tiny, settings):
    corpus = with_columns(
        tiny[0],
        tasks=lambda labels: "mark,cell" if labels["target"] in ("CTCF", "POLR2A") else "tissue",
        experiment=lambda labels: labels["biosample"] + labels["target"],
        biosample_fold=lambda labels: labels["biosample"],
        experiment_fold=lambda labels: labels["target"],
    )
    plan = make_plan(corpus, SplitOptions(), settings)
    assert [(task.name, task.label, split.name, task.scored.sum()) for task, split in plan.tasks.items()] == [
        ("mark", "target", "biosample_fold", 8),
        ("tissue", "tissue", "biosample_fold", 8),
        ("cell", "biosample", "experiment_fold", 8),
    ]
    assert plan.splits[0].tasks[0].classes == ["CTCF", "POLR2A"]
    assert len(plan.splits) == 2
    assert plan.warnings == []
    assert set(plan.corpus.labels[0]) == {"target", "biosample", "tissue", "experiment"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (SplitOptions(group="donor"), "no values under 'donor'"),
        (SplitOptions(fold_column="same"), "leaves 0 files"),
        (SplitOptions(fold_column="some"), "Give every file a fold"),
        (SplitOptions(group="is_blood"), "too few files or classes of tissue"),
        (SplitOptions(only_folds=("9",)), "The folds are: 1, 2, 3, 4, 5"),
        (SplitOptions(tasks=("mark",)), "This sheet has: target, biosample, tissue"),
    ],
)
def test_a_split_that_cannot_work_is_refused(tiny, settings, options, message):
    corpus = with_columns(
        tiny[0],
        same=lambda _: "1",
        some=lambda labels: "1" * (labels["target"] == "CTCF"),
        is_blood=lambda labels: str(labels["tissue"] == "blood"),
    )
    with pytest.raises(InputError, match=message):
        make_plan(corpus, options, settings)
