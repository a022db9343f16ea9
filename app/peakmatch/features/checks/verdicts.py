"""One file against its stated labels."""

from base64 import b64encode
from collections.abc import Mapping
from typing import Any

from peakmatch.analysis.fingerprint import Fingerprint
from peakmatch.analysis.predictions import RANKING_LENGTH, predict
from peakmatch.features.checks.sketches import sketch
from peakmatch.features.checks.vocabulary import Vocabulary
from peakmatch.models.bundle import SpeciesBundle
from peakmatch_client.checks import Cause, FileEvidence, LabelCheck, Verdict
from peakmatch_client.records import Failure
from peakmatch_client.results import Prediction
from peakmatch_client.wording import percent

LIKELY = 0.5
ODDS = 100
"""A conflict takes a likely rival that is this many times as probable as the stated label."""
WELL_KNOWN = 3
"""Independent experiments behind a label. With one fewer, the rival must be confident too."""

VERDICTS: dict[Cause, Verdict] = {"matches": "agrees", "differs": "conflicts", "swapped": "conflicts"}
_REASONS: dict[Cause, str] = {
    "matches": "It looks like {label} ({own}).",
    "differs": "It looks like {best} ({rival}), not {label} ({own}).",
    "weak": "The evidence for {label} is weak ({own}); the best guess is {best} ({rival}).",
    "related": "It looks like {best} ({rival}), which is too like {label} ({own}) to tell apart.",
    "few_references": "The atlas has too little of {label} to judge it; the best guess is {best} ({rival}).",
    "unknown": "The atlas has no {key} {label} to compare with; the best guess is {best} ({rival}).",
}


def check_file(
    bundle: SpeciesBundle,
    vocabulary: Vocabulary,
    fingerprint: Fingerprint,
    name: str,
    labels: Mapping[str, str],
) -> FileEvidence:
    predictions = predict(bundle, fingerprint, ranking_length=None)
    checks = {
        key: _check_label(bundle, vocabulary, key, stated, predictions[key], fingerprint.doubts)
        for key, stated in vocabulary.stated(labels).items()
    }
    nothing = f"It has no label to check. The atlas knows: {', '.join(predictions)}."
    return FileEvidence(
        file=name,
        **(summary(list(checks.values())) if checks else {"verdict": "unsure", "reason": nothing}),
        group=None if fingerprint.doubts else vocabulary.group(labels),
        input=fingerprint.input,
        bundle=bundle.version,
        sketch=b64encode(sketch(fingerprint.profile).astype("<u8").tobytes()).decode(),
    )


def unread(name: str, code: str, message: str) -> FileEvidence:
    return FileEvidence(
        file=name, verdict="unsure", reason=message, error=Failure(code=code, message=message)
    )


def summary(checks: list[LabelCheck]) -> dict[str, Any]:
    """A file is as good as its worst label."""
    verdict = min((one.verdict for one in checks), key=["conflicts", "unsure", "agrees"].index)
    reasons = dict.fromkeys(one.reason for one in checks if one.verdict == verdict)
    return {"verdict": verdict, "reason": " ".join(reasons), "checks": checks}


def _check_label(
    bundle: SpeciesBundle,
    vocabulary: Vocabulary,
    key: str,
    stated: str,
    prediction: Prediction,
    doubts: list[str],
) -> LabelCheck:
    head, label = bundle.heads.by_label[key], vocabulary.read(key, stated)
    experiments = int(head.tree.sums(head.groups)[head.tree.nodes[label]]) if label else 0
    chances = {one.label: one.probability for one in prediction.ranking}
    own = chances.get(label or "", 0.0)
    cause: Cause = "doubtful" if doubts else "unknown"
    if label and experiments and not doubts:
        cause = _cause(key, label, own, prediction, experiments, vocabulary)
    wording = {"own": percent(own), "best": prediction.label, "rival": percent(prediction.probability)}
    return LabelCheck(
        key=key,
        stated=stated,
        read_as=label if experiments else None,
        probability=own if experiments else None,
        best=prediction.label,
        best_probability=prediction.probability,
        confident=prediction.confident,
        candidates={name: chance for name, chance in list(chances.items())[:RANKING_LENGTH] if chance},
        verdict=VERDICTS.get(cause, "unsure"),
        cause=cause,
        reason=" ".join(doubts) or _REASONS[cause].format(key=key, label=label or stated, **wording),
    )


def _cause(
    key: str, label: str, own: float, rival: Prediction, experiments: int, vocabulary: Vocabulary
) -> Cause:
    if own >= LIKELY:
        return "matches"
    if rival.probability >= LIKELY and vocabulary.related(key, label, rival.label):
        return "related"
    if experiments + rival.confident < WELL_KNOWN:
        return "few_references"
    # Only a confident tissue has been cleared of being some cancer line's.
    credible = rival.confident if key == "tissue" else rival.probability >= LIKELY
    return "differs" if credible and rival.probability >= ODDS * own else "weak"
