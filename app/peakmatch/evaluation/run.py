"""From a sample sheet to an evaluation report."""

import hashlib
import json
import shutil
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from peakmatch.errors import InputError
from peakmatch.evaluation import ablation, baselines, geometry, product, swaps
from peakmatch.evaluation.fold import Fold, Record, Setup
from peakmatch.evaluation.page import build_page
from peakmatch.evaluation.plan import SplitOptions, make_plan
from peakmatch.evaluation.summary import Results
from peakmatch.models.bundle import MANIFEST, Bundle
from peakmatch.progress import Progress, silently
from peakmatch.regions.reading import load_bytes
from peakmatch.training.genome_files import GenomeFiles
from peakmatch.training.pipeline import read_corpus
from peakmatch.training.settings import TrainingSettings, Word2VecSettings

FORMAT = 2
PARTS: dict[str, Callable[[Fold], None]] = {
    "scores": product.score,
    "search": product.search,
    "robustness": product.robustness,
    "open-set": product.open_set,
    "nonsense": product.nonsense,
    "assembly": product.assembly,
    "swaps": swaps.plant,
    "inputs": product.inputs,
    "ablation": ablation.stages,
    "paper-re-vae": baselines.paper_re_vae,
    "baselines": baselines.baselines,
    "perturbation": geometry.perturbation,
    "maps": geometry.maps,
}
_PAPER = "paper-word2vec"
_DEFAULT_PARTS = {"search", "nonsense", "assembly"}
_IN_ONE_SPLIT = {"open-set", "nonsense", "assembly"}
"""They involve no task, so the split that holds out most files is enough."""
_IN_ONE_FOLD = {"maps", _PAPER}
_SHIPPED_REGIONS = (
    "The regions and assembly maps are the shipped bundle's. They were chosen on its own reference files, "
    "without labels, so any of those files in this sheet has been seen. Give --chain or --catalogue to fit "
    "them in each fold."
)


@dataclass(frozen=True)
class RunOptions:
    only: Collection[str] = ()
    """The parts to run beside `scores`."""
    paper_word2vec: Word2VecSettings | None = None
    beside: Bundle | None = None
    resume: bool = False
    keep_bundles: bool = False
    rescore: bool = False
    """Use the encoders of kept bundles, but fit their heads and score them again."""


def evaluate(
    sheet: Path,
    out: Path,
    settings: TrainingSettings,
    genome_files: GenomeFiles,
    splitting: SplitOptions,
    options: RunOptions,
    *,
    progress: Progress = silently,
    warn: Callable[[str], None] = lambda _: None,
) -> dict[str, Any]:
    """Write the report's files into `out`, and return what report.json holds."""
    parts = _parts(options)
    try:
        (out / "folds").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError("bad_output", f"Cannot write to {out}: {error.strerror}. Name a folder.") from error
    corpus, reference = read_corpus(sheet, genome_files, beside=options.beside, progress=progress)
    plan = make_plan(corpus, splitting, settings)
    warnings = plan.warnings + ([_SHIPPED_REGIONS] if reference.maps else [])
    for warning in warnings:
        warn(warning)
    setup = Setup(
        plan, reference, replace(settings, labels=tuple(plan.labels)), options.paper_word2vec, options.beside
    )
    records: list[Record] = []
    for fold, own_parts in _folds(setup, parts, splitting.only_folds, out / "folds", genome_files):
        records += _run_fold(fold, own_parts, options, progress)
    results = Results(plan, settings.seed, records)
    tables = results.tables()
    report = {
        "format": FORMAT,
        "sheet_sha256": hashlib.sha256(load_bytes(sheet)).hexdigest(),
        "files": len(corpus),
        "settings": asdict(setup.settings),
        "parts": parts,
        "warnings": warnings,
        **tables,
    }
    (out / "report.json").write_text(_json(report, indent=1, allow_nan=False) + "\n", encoding="utf-8")
    results.predictions().to_csv(out / "predictions.tsv", sep="\t", index=False)
    build_page(results, tables, sheet.name, warnings).write(out / "report.html")
    return json.loads(_json(report))


def _parts(options: RunOptions) -> list[str]:
    wanted = {name.strip().lower() for names in options.only for name in names.split(",")} or _DEFAULT_PARTS
    if unknown := wanted - {*PARTS, "all"}:
        raise InputError(
            "unknown_part", f"There is no part {min(unknown)!r}. Choose from: {', '.join(PARTS)}, all."
        )
    parts = [name for name in PARTS if name == "scores" or wanted & {name, "all"}]
    return [*parts, _PAPER] if options.paper_word2vec else parts


def _folds(
    setup: Setup, parts: list[str], wanted: Collection[str], folder: Path, genome_files: GenomeFiles
) -> Iterator[tuple[Fold, list[str]]]:
    """Each fold with its parts. Its folder is named after all that decides its results."""
    plan = setup.plan
    files = [(sample.digest, sample.labels) for sample in plan.corpus.samples]
    shared = _json(
        [FORMAT, files, asdict(setup.settings), repr(genome_files), setup.beside and setup.beside.version]
    )
    widest = max(plan.splits, key=lambda split: (split.fold != "").sum())
    for split in plan.splits:
        names = [name for name in split.folds if name in wanted or not wanted]
        for name in names:
            skipped = (set() if split is widest else _IN_ONE_SPLIT) | (
                set() if name == names[0] else _IN_ONE_FOLD
            )
            own = _json([split.name, split.fold, name, {task.name: task.scored for task in split.tasks}])
            key = hashlib.sha256((shared + own).encode()).hexdigest()[:12]
            yield (
                Fold(setup, split, name, folder / key / "bundle"),
                [part for part in parts if part not in skipped],
            )


def _run_fold(fold: Fold, parts: list[str], options: RunOptions, progress: Progress) -> Iterator[Record]:
    """Each part's records are saved as it ends. A fold with no part left to run trains nothing."""
    folder = fold.folder.parent
    folder.mkdir(exist_ok=True)
    for stale in () if options.resume and not options.rescore else folder.glob("*.json"):
        stale.unlink()
    if not (options.resume or options.rescore):
        shutil.rmtree(fold.folder, ignore_errors=True)
    keep = options.keep_bundles or (fold.folder / MANIFEST).is_file()
    for part in progress(parts, f"{fold.split.name} {fold.name}"):
        name = (
            f"{part}-{options.paper_word2vec.shuffles}" if options.paper_word2vec and part == _PAPER else part
        )
        if not (saved := folder / f"{name}.json").is_file():
            started, fold.records = time.process_time(), []
            PARTS.get(part, ablation.paper)(fold)
            fold.note("times", part=part, seconds=time.process_time() - started)
            (partial := folder / ".partial").write_text(_json(fold.records), encoding="utf-8")
            partial.replace(saved)
        yield from json.loads(saved.read_bytes())
    if not keep:
        shutil.rmtree(fold.folder, ignore_errors=True)


def _json(value: object, **options: Any) -> str:
    return json.dumps(value, default=lambda array: array.tolist(), **options)
