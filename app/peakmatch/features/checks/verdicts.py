"""One file against its row of the sheet."""

from base64 import b64encode
from collections.abc import Mapping

from peakmatch.analysis.fingerprint import Fingerprint
from peakmatch.analysis.predictions import Judgement, judge, mixture_of
from peakmatch.features.checks.claims import check_label, confident_terms, looks_like
from peakmatch.features.checks.history import History, statements
from peakmatch.features.checks.quality import check_quality
from peakmatch.features.checks.samples import sample_name, split_replicate
from peakmatch.features.checks.sketches import sketch
from peakmatch.features.checks.species import check_species, in_view_of_species
from peakmatch.features.checks.vocabulary import SPECIES, Vocabulary, stated_species
from peakmatch.models.bundle import SpeciesBundle
from peakmatch_client.checks import NOT_STATED, FileCheck, FileEvidence, Verdict
from peakmatch_client.records import Failure

_WORST_FIRST: list[Verdict] = ["conflicts", "unsure", "agrees"]


def check_file(
    bundle: SpeciesBundle,
    vocabulary: Vocabulary,
    fingerprint: Fingerprint,
    name: str,
    labels: Mapping[str, str],
    history: History | None = None,
) -> FileEvidence:
    judgements = judge(bundle.heads, bundle.kernel, fingerprint) if bundle.heads.by_label else {}
    return check_judged(bundle, vocabulary, fingerprint, name, labels, judgements, history)


def check_judged(
    bundle: SpeciesBundle,
    vocabulary: Vocabulary,
    fingerprint: Fingerprint,
    name: str,
    labels: Mapping[str, str],
    judgements: Mapping[str, Judgement],
    history: History | None = None,
) -> FileEvidence:
    """The judgements were made without the labels, so no name or label can sway them."""
    stated, sample = vocabulary.statements(labels), sample_name(labels)
    implied = {"tissue"} if "biosample" in stated else set()
    target = stated["target"].text if "target" in stated else None
    evidence = FileEvidence(
        file=name,
        sample=sample,
        verdict="unsure",
        checks=[
            check_label(key, said.text, judgements[key], vocabulary.terms(key), said.source)
            for key, said in stated.items()
        ],
        looks_like={key: looks_like(judgement) for key, judgement in judgements.items()},
        unchecked=[key for key in judgements if key not in stated.keys() | implied],
        quality=check_quality(bundle, fingerprint, target, judgements.get("target")),
        group=None if fingerprint.doubts else vocabulary.group(labels),
        mixture=mixture_of(judgements),
        input=fingerprint.input,
        bundle=bundle.version,
        confident={SPECIES: bundle.name}
        | {key: " > ".join(confident_terms(judgement)) for key, judgement in judgements.items()},
        sketch=b64encode(sketch(fingerprint.profile).astype("<u8").tobytes()).decode(),
    )
    if history:
        evidence.checks = history.checks(
            fingerprint, statements(vocabulary, labels), judgements, evidence.checks
        )
    terms = vocabulary.terms("biosample")
    evidence.checks = [in_view_of_species(check, terms, bundle.name) for check in evidence.checks]
    if said := stated_species(labels):
        evidence.checks.append(check_species(said, bundle.name))
    if sample and not fingerprint.doubts:
        evidence.replicate_of = ", ".join(
            filter(None, [split_replicate(sample)[0], vocabulary.described(labels)])
        )
    settle(evidence)
    return evidence


def unread(name: str, code: str, message: str, sample: str | None = None) -> FileEvidence:
    error = Failure(code=code, message=message)
    return FileEvidence(file=name, sample=sample, verdict="unsure", reason=message, error=error)


def settle(file: FileCheck, row: int | None = None) -> None:
    """Set the verdict and its reason. A file is as good as the worst that is known of it."""
    found: list[tuple[Verdict, str]] = [(check.verdict, check.reason) for check in file.checks]
    found = found or [("unsure", "It has no label to check.")]
    found += [(finding.verdict, finding.message) for finding in file.findings if row in finding.suspects]
    warnings = [file.mixture.message if file.mixture else "", file.quality.reason if file.quality else ""]
    found += [("unsure", text) for text in warnings if text]
    file.verdict = min((verdict for verdict, _ in found), key=_WORST_FIRST.index)
    reasons = [text for verdict, text in found if verdict == file.verdict or text in warnings]
    if file.unchecked:
        reasons.append(f"{NOT_STATED}{', '.join(file.unchecked)}.")
    file.reason = " ".join(dict.fromkeys(reasons))
