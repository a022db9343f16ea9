"""From a sample sheet to an evaluation report."""

import hashlib
import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from peakmatch.errors import InputError
from peakmatch.evaluation import baselines, geometry, product, swaps
from peakmatch.evaluation.fold import Fold, Study
from peakmatch.evaluation.page import build_page
from peakmatch.evaluation.plan import SplitOptions, make_plan
from peakmatch.evaluation.summary import summarise
from peakmatch.progress import Progress, silently
from peakmatch.regions.reading import load_bytes
from peakmatch.training.genome_files import GenomeFiles
from peakmatch.training.pipeline import read_corpus
from peakmatch.training.settings import TrainingSettings, Word2VecSettings

FORMAT = 1
PARTS: dict[str, Callable[[Fold], None]] = {
    "scores": product.score,
    "search": product.retrieval,
    "robustness": product.robustness,
    "open-set": product.open_set,
    "nonsense": product.nonsense,
    "assembly": product.assembly,
    "swaps": swaps.plant,
    "paper-re-vae": baselines.paper_re_vae,
    "baselines": baselines.baselines,
    "perturbation": geometry.perturbation,
    "maps": geometry.maps,
}
_SHIPPED_REGIONS = (
    "The regions and assembly maps are the shipped bundle's. They were chosen on its own reference files, "
    "without labels, so any of those files in this sheet has been seen. Give --chain or --catalogue to fit "
    "them in each fold."
)


def evaluate(
    sheet: Path,
    out: Path,
    settings: TrainingSettings,
    genome_files: GenomeFiles,
    splitting: SplitOptions,
    *,
    only: Collection[str] = (),
    paper_word2vec: Word2VecSettings | None = None,
    progress: Progress = silently,
    warn: Callable[[str], None] = lambda _: None,
) -> dict[str, Any]:
    """Write the report's files into `out`, and return what report.json holds. `scores` always runs."""
    parts = _parts(only, paper_word2vec)
    try:
        out.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".bundle-", dir=out)
    except OSError as error:
        raise InputError("bad_output", f"Cannot write to {out}: {error.strerror}. Name a folder.") from error
    with scratch as folder:
        corpus, reference = read_corpus(sheet, genome_files, progress=progress)
        plan = make_plan(corpus, splitting, settings)
        warnings = plan.warnings + ([_SHIPPED_REGIONS] if reference.maps else [])
        for warning in warnings:
            warn(warning)
        study = Study(plan, reference, replace(settings, labels=tuple(plan.labels)), paper_word2vec)
        folds = _run_folds(study, parts, Path(folder), progress)
    tables = summarise(study)
    result = {
        "format": FORMAT,
        "sheet_sha256": hashlib.sha256(load_bytes(sheet)).hexdigest(),
        "files": len(corpus),
        "settings": asdict(study.settings),
        "parts": parts,
        "warnings": warnings,
        **folds,
        **tables,
    }
    text = json.dumps(result, indent=1, allow_nan=False, default=lambda number: number.item())
    (out / "report.json").write_text(text + "\n", encoding="utf-8")
    _write_predictions(study, out / "predictions.tsv")
    build_page(study, tables, sheet.name, warnings).write(out / "report.html")
    return json.loads(text)


def _parts(only: Collection[str], paper_word2vec: Word2VecSettings | None) -> list[str]:
    wanted = {name.strip().lower() for names in only for name in names.split(",")}
    if unknown := wanted - PARTS.keys():
        raise InputError(
            "unknown_part", f"There is no part {min(unknown)!r}. Choose from: {', '.join(PARTS)}."
        )
    implied = {"scores", "baselines"} if paper_word2vec else {"scores"}
    return [name for name in PARTS if name in wanted | implied or not wanted]


def _run_folds(study: Study, parts: list[str], folder: Path, progress: Progress) -> dict[str, Any]:
    folds: list[dict[str, Any]] = []
    seconds: dict[str, float] = defaultdict(float)
    for split in study.plan.splits:
        for name in split.folds:
            fold = Fold(study, split, name, folder)
            for step in progress(["training", *parts], f"Fold {len(folds) + 1}"):
                started = time.perf_counter()
                if step == "training":
                    about = {"held_out_files": len(fold.held_out), "bundle": fold.bundle.version}
                    folds.append({"split": split.name, "fold": name, **about})
                else:
                    PARTS[step](fold)
                seconds[step] += time.perf_counter() - started
    return {"folds": folds, "seconds": {step: round(spent, 1) for step, spent in seconds.items()}}


def _write_predictions(study: Study, path: Path) -> None:
    """One row for each split, file and label; a task's choice stands beside the answer among all labels."""
    answers = pd.DataFrame(study.records["answers"]).drop(columns="new_biosample")
    choices = pd.DataFrame(study.records["choices"]).query(
        "method == 'peakmatch' and variant == 'whole file'"
    )
    choices = choices.assign(label=choices.task.map({task.name: task.label for task in study.plan.tasks}))
    keys = ["split", "row", "label"]
    table = answers.merge(choices[[*keys, "task", "chosen"]], how="left", on=keys)
    table.insert(0, "file", [str(study.plan.corpus.samples[row].path) for row in table.pop("row")])
    # A spreadsheet would run a label that starts like a formula.
    table = table.rename(columns={"chosen": "task_choice"}).replace(r"^([=+\-@])", r"'\1", regex=True)
    table.to_csv(path, sep="\t", index=False)
