"""The RE-VAE paper's hyperparameter sweep: of all combinations, the lowest validation loss wins."""

import hashlib
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from peakmatch.errors import InputError
from peakmatch.models.bundle import Bundle
from peakmatch.models.writing import check_output
from peakmatch.progress import Progress, silently
from peakmatch.regions.reading import load_bytes
from peakmatch.training.corpus import EXCLUDE
from peakmatch.training.genome_files import GenomeFiles
from peakmatch.training.pipeline import predicted_columns, read_corpus, train_bundle
from peakmatch.training.re_vae import train_re_vae
from peakmatch.training.settings import TrainingSettings, VaeSettings
from peakmatch.training.vae_features import Features, fit_features

Grid = Mapping[str, Sequence[Any]]

PAPER_GRID: Grid = {
    "dimensions": (50, 100, 200, 300),
    "batch_size": (10, 30, 50, 100),
    "epochs": (30, 50, 100),
    "learning_rate": (0.0005, 0.005, 0.01, 0.05),
}
_LIMITS = {
    "dimensions": (2, 2000),
    "batch_size": (2, 100_000),
    "epochs": (1, 10_000),
    "learning_rate": (1e-7, 1),
}
_VALIDATION_SHARE = 0.2


def parse_grid(texts: Sequence[str]) -> Grid:
    """From options such as `dimensions=50,100`."""
    grid: dict[str, list[Any]] = {}
    for text in texts:
        name, _, listed = text.partition("=")
        if (name := name.strip().lower().replace("-", "_")) not in PAPER_GRID:
            raise InputError("bad_option", f"Cannot sweep {name!r}. Choose from: {', '.join(PAPER_GRID)}.")
        kind, (low, high) = type(PAPER_GRID[name][0]), _LIMITS[name]
        try:
            values = [kind(value) for value in listed.split(",")]
        except ValueError:
            values = [math.nan]
        if not all(low <= value <= high for value in values):
            example = ",".join(map(str, PAPER_GRID[name]))
            raise InputError(
                "bad_option", f"In {text!r}, give values from {low} to {high}, such as {example}."
            )
        grid[name] = sorted({*grid.get(name, ()), *values})
    return grid


def sweep(
    features: Features, settings: VaeSettings, grid: Grid, *, seed: int, progress: Progress
) -> list[dict[str, Any]]:
    """Each combination with its loss on the same fifth of the files, best first; None if it diverged."""
    if len(features.inputs) * _VALIDATION_SHARE < 1:
        raise InputError("too_few_files", "A sweep needs at least 5 files, so that one can validate it.")
    # A shorter run is the start of a longer one, so the longest gives the losses of all.
    stops = grid.get("epochs", [settings.epochs])
    longest = replace(settings, epochs=max(stops), validation_share=_VALIDATION_SHARE)
    others = {name: values for name, values in grid.items() if name != "epochs"}
    trials = []
    for values in progress(list(product(*others.values())), "Sweeping RE-VAE"):
        chosen = dict(zip(others, values, strict=True))
        _, history = train_re_vae(features, replace(longest, **chosen), seed=seed, progress=silently)
        for epochs in stops:
            loss = history.validation_loss[epochs - 1]
            trials.append(
                chosen | {"epochs": epochs, "validation_loss": loss if math.isfinite(loss) else None}
            )
    return sorted(trials, key=lambda trial: trial["validation_loss"] or math.inf)


def train_with_sweep(
    grid: Grid,
    sheet: Path,
    out: Path,
    settings: TrainingSettings,
    genome_files: GenomeFiles,
    *,
    ignore: Collection[str] = (),
    beside: Bundle | None = None,
    progress: Progress = silently,
) -> Bundle:
    """As `pipeline.train`, with the sweep's best settings, and its table under `sweep` in the manifest."""
    check_output(out)
    corpus, reference = read_corpus(sheet, genome_files, ignore=ignore, beside=beside, progress=progress)
    corpus = corpus.take(np.flatnonzero(corpus.column(EXCLUDE) == ""))
    predicted_columns(corpus, settings)  # A mistyped label must not cost a sweep.
    features = fit_features(corpus, reference.catalogue.elements, settings.vae, progress=progress)
    trials = sweep(features, settings.vae, grid, seed=settings.seed, progress=progress)
    if trials[0]["validation_loss"] is None:
        raise InputError("diverged", "RE-VAE diverged with every setting. Sweep a lower learning_rate.")
    best = replace(settings, vae=replace(settings.vae, **{name: trials[0][name] for name in grid}))
    provenance = {"sheet_sha256": hashlib.sha256(load_bytes(sheet)).hexdigest(), "sweep": trials}
    return train_bundle(corpus, reference, best, out, provenance=provenance, beside=beside, progress=progress)
