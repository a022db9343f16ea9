"""Explaining a prediction or a neighbour, for a file or a stored set."""

from dataclasses import dataclass
from typing import Any

from peakmatch.analysis.fingerprint import fingerprint_peaks
from peakmatch.analysis.label_choice import choose_label
from peakmatch.analysis.predictions import judge, predictions
from peakmatch.errors import InputError, NotFoundError
from peakmatch.features.explanations import attribution
from peakmatch.features.explanations.answers import findings
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.heads import Heads
from peakmatch.models.kernel import Kernel
from peakmatch.regions.peaks import Peaks
from peakmatch.regions.placement import place
from peakmatch.regions.reading import read_peaks
from peakmatch.service.queries import UNNAMED, Queries
from peakmatch.service.sources import Subject, is_reference, no_collection
from peakmatch_client.explanations import Explained, ExplainOptions, Explanation, Question
from peakmatch_client.options import HEAD_INPUTS, NeighborOptions


def explain_file(queries: Queries, data: bytes, options: ExplainOptions) -> Explanation:
    _check(options)
    peaks = read_peaks(data, strict=options.strict)
    found = fingerprint_peaks(queries.bundle, peaks, genome=options.genome, strict=options.strict)
    inquiry = _Inquiry(queries, Subject(options.name or UNNAMED, found), options)
    return inquiry.neighbor(options.neighbor, peaks) if options.neighbor else inquiry.prediction()


def explain_set(queries: Queries, set_id: str, question: Question) -> Explanation:
    _check(question)
    subject = find_subject(queries, set_id)
    inquiry = _Inquiry(queries, subject, question)
    if not question.neighbor:
        return inquiry.prediction()
    if queries.library is None or subject.fingerprint.input.layout == "reference":
        message = "The atlas holds no peak files. Explain your file, with this reference as its neighbour."
        raise NotFoundError("no_original", message)
    from peakmatch.service.region_sets import download

    _, data = download(queries.library.service, queries.library.caller, set_id)
    return inquiry.neighbor(question.neighbor, read_peaks(data))


def find_subject(queries: Queries, text: str) -> Subject:
    """A reference by its id or name, or a stored set that the caller may read by its id."""
    named = [] if queries.atlas.find(text) else queries.atlas.ids_named(text)
    if len(named) > 1:
        ids = ", ".join(named[:10])
        raise InputError("bad_option", f"Several references are called {text!r}. Give an id: {ids}.")
    return queries.subject(named[0] if named else text)


def _check(question: Question) -> None:
    if question.neighbor and (question.label or question.labels_from):
        raise InputError("bad_option", "Explain a label or a neighbor, not both at once.")
    if not question.neighbor and (question.model or question.by):
        raise InputError("bad_option", "model and by choose how a neighbor is scored. Name one, such as 1.")


@dataclass(frozen=True)
class _Inquiry:
    queries: Queries
    subject: Subject
    question: Question

    @property
    def species(self) -> SpeciesBundle:
        return self.queries.bundle.of(self.subject.fingerprint)

    def prediction(self) -> Explanation:
        found = self.subject.fingerprint
        if not (self.species.heads.by_label or self.question.labels_from):
            raise InputError("unknown_label", "This bundle predicts no label. Explain a neighbor instead.")
        heads, kernel = self._heads()
        classes = {key: list(head.tree.nodes) for key, head in heads.by_label.items()}
        key, value = choose_label(self.question.label or next(iter(classes)), classes)
        value = value or predictions(judge(heads, kernel, found))[key].label
        head = heads.by_label[key]
        if not head.tree.sums(head.files)[head.tree.nodes[value]]:
            message = (
                f"Only human references have the {key} {value}, and they judge a file's genes as a whole, "
                "so no region stands for it. Explain a neighbor instead."
            )
            raise InputError("unknown_label", message)
        effects = attribution.of_prediction(self.species, heads, kernel, found, key, value)
        return self._answer(HEAD_INPUTS, Explained(key=key, value=value), effects)

    def neighbor(self, named: str, peaks: Peaks) -> Explanation:
        bundle, model, by = self.species, self.question.model, self.question.by
        search = NeighborOptions.of(model=model, by=by)
        other = find_subject(self.queries, self._ranked(int(named), search) if _is_rank(named) else named)
        if (theirs := self.queries.bundle.of(other.fingerprint)) is not bundle:
            message = (
                f"{other.name} is {theirs.name}, and its vector does not compare with {bundle.name} ones."
            )
            raise InputError("species_mismatch", message)
        regions = place(peaks, bundle.genomes.maps, genome=self.subject.fingerprint.input.genome).regions
        effects = attribution.of_neighbor(bundle, regions, other.fingerprint, search.model, search.by)
        return self._answer(search.model, Explained(id=other.id, name=other.name, by=search.by), effects)

    def _ranked(self, rank: int, search: NeighborOptions) -> str:
        found = self.queries.neighbors(self.subject, search.model_copy(update={"k": rank})).neighbors
        if len(found) < rank:
            raise InputError("bad_option", f"There is no neighbor {rank}: search finds {len(found)}.")
        return found[-1].id

    def _heads(self) -> tuple[Heads, Kernel]:
        collection = self.question.labels_from
        if collection is None or is_reference(collection):
            return self.species.heads, self.species.kernel
        if self.queries.library is None:
            raise no_collection(collection)
        own = self.queries.library.heads(collection, self.species)
        return own.heads, own.kernel

    def _answer(self, model: str, explained: Explained, effects: attribution.Attribution) -> Explanation:
        bundle, read = self.species, self.subject.fingerprint.input
        found: dict[str, Any] = findings(bundle, effects, read.genome, self.question.top)
        return Explanation(
            file=self.subject.name,
            bundle=bundle.version,
            model=model,
            input=read,
            explained=explained,
            **found,
        )


def _is_rank(text: str) -> bool:
    return text.isdecimal() and len(text) <= 3 and int(text) > 0
