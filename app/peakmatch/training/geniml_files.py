"""The three files of a geniml Region2Vec model, from a folder or from Hugging Face."""

import pickle
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import yaml
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.regions.peaks import Peaks
from peakmatch.regions.reading import load_bytes
from peakmatch.regions.reading.compression import inflate

CONFIG, CHECKPOINT, UNIVERSES = "config.yaml", "checkpoint.pt", ("universe.bed", "universe.bed.gz")
_PSEUDO_REGION = re.compile(r"chr(?:UNK|PAD|MASK|EOS|BOS|CLS|SEP)")
_SPECIAL_TOKENS = 7


@dataclass(frozen=True, eq=False)
class Exported:
    universe: Peaks
    """The universe file's lines, less its special tokens."""
    tokens: NDArray[np.int64]
    """The row of `weights` for each line."""
    weights: NDArray[np.float32]
    unknown: int
    max_pooling: bool


def read_exported(source: str, universe: Path | None) -> Exported:
    """`source` is a folder, or else a name on Hugging Face. `universe` stands in for the model's own."""
    folder = _folder(source)
    universe = universe or next((folder / name for name in UNIVERSES if (folder / name).is_file()), None)
    if universe is None:
        raise _bad(
            f"{source} has no universe.bed, which geniml does not export. "
            "Name the file that the model's tokenizer was made from with --universe"
        )
    lines = _universe_lines(universe)
    numbers = {line: number for number, line in enumerate(dict.fromkeys(lines))}
    weights, max_pooling = _weights(folder / CHECKPOINT), _max_pooling(folder / CONFIG)
    unknown = numbers.get(("chrUNK", 0, 0), len(numbers))
    if not max(unknown + 1, len(numbers)) <= len(weights) <= len(numbers) + _SPECIAL_TOKENS:
        raise _bad(
            f"The checkpoint has {len(weights):,} rows, but {universe.name} has {len(numbers):,} distinct "
            f"regions, and geniml adds {_SPECIAL_TOKENS} special tokens. It is another model's universe"
        )
    regions = [line for line in lines if not _PSEUDO_REGION.fullmatch(line[0])]
    # gtars numbers the distinct regions, but reads that number back as a line's. Only repeats make it show.
    tokens = np.array([numbers[lines[numbers[region]]] for region in regions])
    return Exported(_peaks(regions), tokens, weights, unknown, max_pooling)


def _folder(source: str) -> Path:
    if (path := Path(source).expanduser()).is_dir():
        return path
    if path.exists() or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source):
        raise _bad(f"{source!r} is neither a folder nor a Hugging Face name such as databio/r2v-encode-hg38")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, HFValidationError

    try:
        folder = Path(hf_hub_download(source, CONFIG)).parent
        # The folder is named for the commit, so the other files come from the same one.
        hf_hub_download(source, CHECKPOINT, revision=folder.name)
    except (OSError, EntryNotFoundError, HFValidationError) as error:
        raise InputError(
            "download_failed", f"There is no folder {source!r}, and Hugging Face gave no such model: {error}"
        ) from None
    for name in UNIVERSES:
        with suppress(EntryNotFoundError):
            return Path(hf_hub_download(source, name, revision=folder.name)).parent
    return folder


def _universe_lines(path: Path) -> list[tuple[str, int, int]]:
    """Row numbers hang on every line, so this is stricter than the reader of peak files."""
    lines = []
    text = b"".join(inflate(load_bytes(path))).decode("utf-8-sig", errors="replace")
    for number, line in enumerate(text.rstrip().splitlines(), 1):
        fields = line.split()
        if len(fields) < 3 or not all(field.isdecimal() and len(field) < 12 for field in fields[1:3]):
            raise _bad(f"Line {number} of {path.name} is not a chromosome, a start and an end")
        lines.append((fields[0], int(fields[1]), int(fields[2])))
    return lines


def _peaks(lines: list[tuple[str, int, int]]) -> Peaks:
    if not lines:
        raise _bad("The universe has no regions")
    chromosomes, start, end = zip(*lines, strict=True)
    names, chrom = np.unique(chromosomes, return_inverse=True)
    return Peaks(tuple(names.tolist()), chrom.astype(np.int32), np.array(start), np.array(end))


def _weights(path: Path) -> NDArray[np.float32]:
    """Loaded weights-only, so a checkpoint runs no code."""
    try:
        tensor = torch.load(path, map_location="cpu", weights_only=True)["projection.weight"]
        weights = tensor.detach().float().numpy()
    except FileNotFoundError:
        raise _bad(f"{path.parent} has no {CHECKPOINT}") from None
    except pickle.UnpicklingError, RuntimeError, OSError, EOFError, LookupError, TypeError, AttributeError:
        raise _bad(f"{CHECKPOINT} is damaged, or is not a plain Region2Vec checkpoint") from None
    if weights.ndim != 2 or not np.isfinite(weights).all():
        raise _bad(f"{CHECKPOINT} does not hold a matrix of finite numbers")
    return weights


def _max_pooling(path: Path) -> bool:
    try:
        pooling = yaml.safe_load(load_bytes(path)).get("pooling_method", "mean")
    except yaml.YAMLError, AttributeError:
        raise _bad(f"{CONFIG} is not a YAML mapping") from None
    if pooling not in ("mean", "max"):
        raise _bad(f"{CONFIG} asks for {pooling!r} pooling, but geniml has only mean and max")
    return pooling == "max"


def _bad(reason: str) -> InputError:
    return InputError("bad_model", f"{reason}.")
