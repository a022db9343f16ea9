"""Whether an experiment worked, judged by the references of its stated target."""

import re

from peakmatch.analysis.fingerprint import MIN_PEAKS, Fingerprint
from peakmatch.analysis.predictions import Judgement
from peakmatch.analysis.quality import quality
from peakmatch.features.checks.claims import Claim
from peakmatch.features.checks.vocabulary import OPEN_CHROMATIN
from peakmatch.labels import hierarchy_of
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.sheets.reading import says_control
from peakmatch_client.checks import Fault, Quality
from peakmatch_client.results import QualityFigure
from peakmatch_client.wording import percent

RANGE_EXPERIMENTS = 5
"""With fewer independent experiments of a target, the range is that of a broader term."""
FEW = 0.125
"""Of the low end of the usual number of peaks."""
MOSTLY_PROMOTERS, MORE_PROMOTERS = 0.6, 0.2
_is_histone = re.compile(r"(?i)(?:anti.)?h(?:[134]|2[ab])").match


def check_quality(
    bundle: SpeciesBundle, fingerprint: Fingerprint, stated: str | None, judgement: Judgement | None
) -> Quality:
    terms = hierarchy_of(bundle.schema, "target")
    claim = Claim("target", stated, judgement, terms) if stated and judgement else None
    peers = claim.backed_by(RANGE_EXPERIMENTS) if claim else None
    figures = quality(bundle, fingerprint, peers)
    by_name = {figure.name: figure for figure in figures}
    counted = (claim and _among_humans(bundle, fingerprint, claim.term, peers)) or (by_name["peaks"], peers)
    found: dict[Fault, str | None] = {"few_peaks": _few_peaks(*counted)}
    if by_name["peaks"].value >= MIN_PEAKS:
        found["artefacts"] = " ".join(fingerprint.doubts)
    if claim and _is_factor(claim) and not fingerprint.doubts:
        found["open_chromatin"] = _open_chromatin(claim)
        found["promoters"] = _promoters(claim, by_name["promoter_share"], peers)
    faults = {fault: reason for fault, reason in found.items() if reason}
    verdict = "poor" if faults else "sound"
    return Quality(
        verdict=verdict, faults=list(faults), reason=" ".join(faults.values()), target=peers, figures=figures
    )


def _among_humans(
    bundle: SpeciesBundle, fingerprint: Fingerprint, target: str, peers: str | None
) -> tuple[QualityFigure, str] | None:
    """For a target that mouse references give no range of: it has about as many sites in either species."""
    if not bundle.bridge or peers == target:
        return None
    peaks, *_ = quality(bundle.bundle.named("human"), fingerprint, target)
    return (peaks, f"human {target}") if peaks.atlas_low else None


def _is_factor(claim: Claim) -> bool:
    """A target that no vocabulary knows is taken for one."""
    if broader := claim.terms.broader(claim.term):
        return "factor" in broader
    return not (claim.terms.find(claim.term) or _is_histone(claim.term) or says_control(claim.term))


def _few_peaks(peaks: QualityFigure, peers: str | None) -> str | None:
    if peaks.value >= max(MIN_PEAKS, FEW * (peaks.atlas_low or 0)):
        return None
    usual = (
        f", where {peers or 'a reference'} usually has {peaks.atlas_low:,.0f} or more"
        if peaks.atlas_low
        else ""
    )
    return f"Too few peaks: {peaks.value:,.0f}{usual}."


def _open_chromatin(claim: Claim) -> str | None:
    chance = claim.probability(OPEN_CHROMATIN)
    if chance < claim.judgement.threshold:
        return None
    return f"The peaks look like open chromatin ({percent(chance)}), not like sites of {claim.term}."


def _promoters(claim: Claim, share: QualityFigure, peers: str | None) -> str | None:
    """A factor that binds promoters anyway cannot be told from one that failed."""
    high = share.atlas_high if peers else None
    if high is not None and share.value >= max(MOSTLY_PROMOTERS, high + MORE_PROMOTERS):
        return (
            f"{share.value:.0%} of the peaks are in promoters, where {peers} usually has {high:.0%} at most."
        )
    if (chance := claim.probability("promoter mark")) >= claim.judgement.threshold:
        return f"The peaks look like active promoters ({percent(chance)}), not like sites of {claim.term}."
    return None
