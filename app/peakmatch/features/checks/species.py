"""What a file's assembly proves: its species, and so which cell lines it cannot be."""

from peakmatch.features.checks.vocabulary import SPECIES, Statement
from peakmatch.labels import Hierarchy, value_key
from peakmatch_client.checks import LabelCheck

MOUSE_LINES = frozenset(
    {
        *("CH12", "MEL", "G1E", "G1E-ER4", "HPC-7", "RAW 264.7", "BV-2"),
        *("mESC", "ES-E14", "ES-Bruce4", "V6.5", "F9", "P19"),
        *("MEF", "reprogramming MEF", "NIH3T3", "3T3-L1", "C3H/10T1/2", "MC3T3-E1", "C2C12", "HL-1"),
        *("4T1", "AML12", "Hepa 1-6", "MIN6", "Neuro-2a", "B16-F10"),
    }
)
"""Every other term with a Cellosaurus id is a human line."""
_SPELLINGS = {
    "human": ("human", "homo sapiens", "h. sapiens", "hsapiens", "hs", "9606"),
    "mouse": ("mouse", "murine", "mus musculus", "m. musculus", "mmusculus", "mm", "10090"),
}
_SPECIES_OF = {spelling: species for species, spellings in _SPELLINGS.items() for spelling in spellings}


def check_species(said: Statement, species: str) -> LabelCheck:
    text = value_key(said.text.replace("_", " "))
    stated = species if text == species else _SPECIES_OF.get(text)
    agrees = stated == species
    return LabelCheck(
        key=SPECIES,
        stated=said.text,
        source=said.source,
        read_as=stated,
        probability=float(agrees) if stated else None,
        best=species,
        best_probability=1,
        confident=True,
        candidates={species: 1},
        verdict="agrees" if agrees else "conflicts" if stated else "unsure",
        cause="matches" if agrees else "differs" if stated else "unknown",
        reason=f"Its assembly is {species}" + ("." if agrees else f", and the sheet says {said.text}."),
    )


def in_view_of_species(check: LabelCheck, terms: Hierarchy, species: str) -> LabelCheck:
    """A cell line of the other species conflicts, whatever the peaks look like."""
    if check.key != "biosample" or not (line := terms.find(check.stated)):
        return check
    is_human = (terms.id(line) or "").startswith("CVCL")
    origin = "mouse" if line in MOUSE_LINES else "human" if is_human else species
    if origin == species or species not in _SPELLINGS:
        return check
    reason = f"Its assembly is {species}, and {line} is {origin}."
    return check.model_copy(
        update={
            "read_as": line,
            "probability": 0,
            "verdict": "conflicts",
            "cause": "differs",
            "reason": reason,
        }
    )
