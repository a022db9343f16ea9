"""Checking a run's files against their labels. Nothing is stored: the caller keeps each file's evidence."""

import io
from itertools import islice

from pydantic import ValidationError

from peakmatch.analysis.fingerprint import fingerprint
from peakmatch.errors import InputError, LimitError
from peakmatch.features.checks import pairs, verdicts
from peakmatch.features.checks.histories import history_of
from peakmatch.features.checks.samples import sample_name
from peakmatch.features.checks.vocabulary import Vocabulary
from peakmatch.service.options import parse_labels
from peakmatch.service.queries import UNNAMED, Queries
from peakmatch_client.checks import CheckOptions, CheckResult, FileEvidence

_LONGEST_LINE = 1 << 17
_MAX_CONTAINERS, _MAX_VALUES = 45 * pairs.MAX_FILES, 300 * pairs.MAX_FILES


def check_file(queries: Queries, data: bytes, options: CheckOptions) -> FileEvidence:
    """A file that is refused is `unsure`, with the cause, so that it keeps its place in the run."""
    name, labels = options.name or UNNAMED, parse_labels(options.label)
    bundle, sources = queries.bundle, queries.sources([options.collection]) if options.collection else []
    try:
        found = fingerprint(bundle, data, genome=options.genome, strict=options.strict)
    except InputError as error:
        return verdicts.unread(name, error.code, error.message, sample_name(labels))
    species = bundle.of(found)
    history = history_of(sources[0], species) if sources else None
    if history and not history.labels:
        found.input.warnings.append(
            f"Only the atlas judged it: no label tells the {species.name} sets of {history.name!r} apart."
        )
    return verdicts.check_file(species, Vocabulary(species), found, name, labels, history)


def compare_files(data: bytes) -> CheckResult:
    """`data` has a line of JSON for each file, as `check_file` answered."""
    _require_small_json(data)
    lines = list(islice(filter(bytes.strip, io.BytesIO(data)), pairs.MAX_FILES + 1))
    pairs.require_few_enough(len(lines))
    if not lines:
        raise InputError("bad_evidence", "There is nothing to check. Send a line for each file.")
    return pairs.compare([_evidence(line, number) for number, line in enumerate(lines, 1)])


def read_result(data: bytes) -> CheckResult:
    _require_small_json(data)
    try:
        result = CheckResult.model_validate_json(data)
    except ValidationError:
        raise InputError("bad_evidence", "Send the result of a check or an audit, unchanged.") from None
    pairs.require_few_enough(len(result.files))
    return result


def _require_small_json(data: bytes) -> None:
    """Before parsing, which takes up to a kilobyte for each object however short its text."""
    pairs.require_few_enough(data.count(b'"file":'))
    if data.count(b"{") + data.count(b"[") > _MAX_CONTAINERS or data.count(b",") > _MAX_VALUES:
        raise LimitError("too_large", "This is more JSON than any check gives. Send its answers unchanged.")


def _evidence(line: bytes, number: int) -> FileEvidence:
    try:
        return FileEvidence.model_validate_json(line[:_LONGEST_LINE])
    except ValidationError:
        message = f"Line {number} is not an answer of /v1/check/file. Send them unchanged, one a line."
        raise InputError("bad_evidence", message) from None
