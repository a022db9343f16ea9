"""One stated label against what the heads make of a file."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.predictions import RANKING_LENGTH, Judgement
from peakmatch.labels import Hierarchy, value_key
from peakmatch_client.checks import Cause, LabelCheck, Verdict
from peakmatch_client.wording import percent

ODDS = 100
"""A conflict takes a confident rival that is this many times as probable as the stated label."""
WELL_KNOWN = 3
"""Independent experiments behind a term, for it to be ruled out."""

VERDICTS: dict[Cause, Verdict] = {"matches": "agrees", "differs": "conflicts"}
_REASONS: dict[Cause, str] = {
    "matches": "It looks like {label} ({own}).",
    "differs": "It looks like {seen}, not {tested}.",
    "consistent": "It is consistent with {label}: it looks like {shared}, and no narrower term is certain.",
    "related": "It looks like {seen}, which is too like {label} to tell apart.",
    "weak": "The evidence for {label} is weak ({own}); the best guess is {best}.",
    "few_references": "The {keeper} has too little of {label} to judge it; the best guess is {best}.",
    "unknown": "The {keeper} has no {key} {label} to compare with; the best guess is {best}.",
}


def check_label(
    key: str,
    stated: str,
    judgement: Judgement,
    terms: Hierarchy,
    source: str = "",
    collection: str | None = None,
    keeper: str = "atlas",
) -> LabelCheck:
    claim = Claim(key, stated, judgement, terms, keeper)
    names, chances = judgement.head.tree.names, judgement.probabilities
    ranked = [*judgement.head.tree.path(judgement.best)[1:], *judgement.ranked[:RANKING_LENGTH].tolist()]
    return LabelCheck(
        key=key,
        stated=stated,
        source=source,
        collection=collection,
        read_as=claim.term if claim.known else None,
        probability=round(claim.probability(claim.term), 4) if claim.known else None,
        best=names[judgement.best],
        best_probability=round(float(chances[judgement.best]), 4),
        confident=judgement.is_confident(judgement.best),
        candidates={names[node]: chance for node in ranked[::-1] if (chance := round(chances[node], 4))},
        verdict=VERDICTS.get(claim.cause, "unsure"),
        cause=claim.cause,
        reason=claim.reason(),
    )


def confident_terms(judgement: Judgement) -> list[str]:
    """From broad to narrow."""
    tree = judgement.head.tree
    return [tree.names[node] for node in tree.path(judgement.best)[::-1] if judgement.is_confident(node)]


def looks_like(judgement: Judgement) -> str:
    """The narrowest confident term, or else the best guess with a question mark."""
    return (confident_terms(judgement) or [judgement.head.tree.names[judgement.best] + "?"])[-1]


@dataclass(frozen=True)
class Claim:
    key: str
    stated: str
    judgement: Judgement
    terms: Hierarchy
    keeper: str = "atlas"
    """Whose references the judgement rests on."""

    @cached_property
    def term(self) -> str:
        names = {value_key(name): name for name in self.judgement.head.tree.nodes}
        return names.get(value_key(self.stated)) or self.terms.find(self.stated) or self.stated

    @cached_property
    def known(self) -> bool:
        return bool(self._total(self.term, self.judgement.head.groups))

    def probability(self, term: str) -> float:
        return min(1.0, float(self.judgement.probabilities[self._nodes(term)].sum()))

    def backed_by(self, experiments: int) -> str | None:
        """The stated term or, where the atlas has fewer experiments of it, the nearest broader one."""
        terms = (self.term, *self.terms.path(self.term))
        return next((term for term in terms if self._experiments(term) >= experiments), None)

    @cached_property
    def cause(self) -> Cause:
        judgement = self.judgement
        if judgement.mixture:
            return "mixed"
        if judgement.doubt:
            return "doubtful"
        if self.known and any(map(judgement.is_confident, self._nodes(self.term))):
            return "matches"
        if self._ruled_out:
            return "differs"
        if self._shared:
            return "related" if self._rival and judgement.is_confident(self._rival) else "consistent"
        if not self.known:
            return "unknown"
        return "weak" if self._experiments(self.term) >= WELL_KNOWN else "few_references"

    def reason(self) -> str:
        judgement, tree = self.judgement, self.judgement.head.tree
        path = tree.path(judgement.best)
        seen = next(filter(judgement.is_confident, path), judgement.best)
        tested = self._ruled_out or self.term
        tested_text = f"{tested} ({percent(self.probability(tested))})"
        return judgement.doubt or _REASONS[self.cause].format(
            key=self.key,
            keeper=self.keeper,
            label=self.term,
            own=percent(self.probability(self.term)),
            seen=self._shown(seen),
            best=self._shown(judgement.best),
            shared=self._shared and self._shown(tree.nodes[self._shared]),
            tested=tested_text if tested == self.term else f"{self.term} or any other {tested_text}",
        )

    def _shown(self, node: int) -> str:
        return f"{self.judgement.head.tree.names[node]} ({percent(self.judgement.probabilities[node])})"

    def _nodes(self, term: str) -> list[int]:
        """The topmost nodes that a term holds, also as a second parent, of which the tree knows nothing."""
        tree = self.judgement.head.tree
        held = {tree.nodes[name] for name in (term, *self.terms.narrower(term)) if name in tree.nodes}
        return sorted(node for node in held if held.isdisjoint(tree.path(node)[1:]))

    def _experiments(self, term: str) -> int:
        """Those that another species lends give no range, and are too unlike to rule anything out."""
        head = self.judgement.head
        return self._total(term, np.minimum(head.groups, head.files))

    def _total(self, term: str, by_column: NDArray[np.int64]) -> int:
        return int(self.judgement.head.tree.sums(by_column)[self._nodes(term)].sum())

    @cached_property
    def _rival(self) -> int | None:
        """The broadest term of the best guess that neither holds the stated one nor lies under it."""
        tree, own = self.judgement.head.tree, {self.term, *self.terms.broader(self.term)}
        path = tree.path(self.judgement.best)[::-1]
        if not set(self._nodes(self.term)).isdisjoint(path):
            return None
        return next((node for node in path if tree.names[node] not in own), None)

    @cached_property
    def _ruled_out(self) -> str | None:
        """The stated term or, where the atlas has too little of it, its whole side of the hierarchy."""
        if self._rival is None or not self.judgement.is_confident(self._rival):
            return None
        tree, chance = self.judgement.head.tree, self.judgement.probabilities[self._rival]
        shared = {tree.names[node] for node in tree.path(self._rival)}
        side = [self.term, *(term for term in self.terms.path(self.term) if term not in shared)][-1]
        term = self.term if self._experiments(self.term) >= WELL_KNOWN else side
        is_out = self._experiments(term) >= WELL_KNOWN and chance >= ODDS * self.probability(term)
        return term if is_out else None

    @cached_property
    def _shared(self) -> str | None:
        """The narrowest confident term that holds the stated one."""
        broader = self.terms.broader(self.term)
        return next((term for term in confident_terms(self.judgement)[::-1] if term in broader), None)
