"""The figures of docs/biology.md. Usage: python scripts/measure_biology.py [GENOME]

A tissue is testable if it has three biosamples and a shipped gene set of its own.
"""

import sys

from peakmatch.errors import InputError
from peakmatch.features.biology.service import label_biology
from peakmatch.models.bundle import Bundle
from peakmatch.service.queries import local_queries
from peakmatch_client.biology import BiologyOptions, Method

_SAME_NAME = (
    "brain breast esophagus heart kidney liver lung muscle ovary pancreas pituitary prostate skin spleen "
    "stomach testis thyroid uterus"
)
OWN_SETS = {tissue: {tissue.capitalize()} for tissue in _SAME_NAME.split()} | {
    "adipose": {"Adipose Tissue"},
    "adrenal": {"Adrenal Gland"},
    "blood": {"Spleen"},
    "blood vessel": {"Artery"},
    "cervix": {"Cervix Uteri"},
    "intestine": {"Colon", "Small Intestine"},
    "urinary tract": {"Bladder"},
}


def measure(bundle: Bundle, method: Method, genome: str | None) -> None:
    ranks, found, found_own = [], 0, 0
    for tissue, own in sorted(OWN_SETS.items()):
        try:
            answer = label_biology(
                bundle, BiologyOptions(label=f"tissue={tissue}", method=method, genome=genome)
            )
        except InputError as error:
            if error.code in ("unknown_label", "too_few_references"):
                continue
            raise
        ranks.append(next((at for at, test in enumerate(answer.enrichment, 1) if test.name in own), None))
        findings = [test.name for test in answer.findings]
        found, found_own = found + bool(findings), found_own + bool(own.intersection(findings))
        print(f"  {tissue} ({len(answer.inside)}): own set ranks {ranks[-1]}; findings: {findings}")
    top = sum(rank is not None and rank <= 3 for rank in ranks)
    print(f"{method}: own set in the top three for {top} of {len(ranks)} tissues; ", end="")
    print(f"{found} have a finding, and {found_own} their own set among them")


def main(bundle: Bundle, genome: str | None = None) -> None:
    print(f"Bundle {bundle.version}")
    measure(bundle, "direction", genome)
    measure(bundle, "dimension", genome)


if __name__ == "__main__":
    main(local_queries().bundle, *sys.argv[1:])
