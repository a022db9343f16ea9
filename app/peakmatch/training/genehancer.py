"""Reading GeneHancer's files: the GFF or its spreadsheet, the 5.x tables, and UCSC's interaction export."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from urllib.parse import unquote

from peakmatch.delimited import Row, read_rows
from peakmatch.errors import InputError
from peakmatch.regions.reading import MAX_INFLATED_BYTES, load_bytes
from peakmatch.training.catalogue_file import Element, position

Placed = dict[str | None, list[Element]]
"""Elements by the assembly of their coordinates; None where the file does not tell."""

_GFF = ("chrom", "source", "featurename", "start", "end", "score", "strand", "frame", "attributes")
_FORMS = {
    "gff": ("chrom", "start", "end", "featurename", "attributes"),
    "ucsc": (
        "genehancerchrom",
        "genehancerstart",
        "genehancerend",
        "genehanceridentifier",
        "genename",
        "value",
    ),
    "elements": ("chr", "elementstart", "elementend", "regulatoryelementtype", "ghid"),
    "genes": ("ghid", "symbol", "combinedscore"),
    "hg19": ("chromosome", "start", "end", "ghid"),
}
"""The columns that are read from each form, in lower case and without separators."""
_MOST_TITLES = 100
_ID_TOLERANCE = 5000


@dataclass(frozen=True)
class _Table:
    path: Path
    form: str
    columns: list[int]
    rows: Iterator[Row]

    def parse[T](self, parse: Callable[..., T]) -> Iterator[T]:
        """`parse` takes the cells of the form's columns. Comments and repeated headers are passed over."""
        for line, cells in self.rows:
            if cells[0].startswith("#"):
                continue
            # Semicolons between columns also split the attributes, which come last.
            if self.form == "gff" and self.columns[-1] == max(self.columns):
                cells = [*cells[: self.columns[-1]], ";".join(cells[self.columns[-1] :])]
            chosen = [cells[at] if at < len(cells) else "" for at in self.columns]
            try:
                yield parse(*chosen)
            except ValueError as error:
                if _names(chosen) != list(_FORMS[self.form]):
                    raise _bad(f"{self.path}, line {line}: {str(error)[:200]}.") from None


def read_genehancer(path: Path) -> Placed | None:
    """None if `path` is some other catalogue. For 5.x it is the folder of tables, or any one of them."""
    if path.is_dir():
        return _release(path)
    table = _open(path)
    if table is None:
        return None
    if table.form == "gff":
        return {"hg38": list(table.parse(_gff_element))}
    return _interactions(table) if table.form == "ucsc" else _release(path.parent, table)


def _open(path: Path) -> _Table | None:
    rows = read_rows(load_bytes(path), MAX_INFLATED_BYTES)
    for line, cells in islice(rows, _MOST_TITLES):
        names = _names(cells)
        if len(names) >= len(_GFF) and names[1] == "genehancer":  # a GFF without its header
            names, rows = list(_GFF), chain([(line, cells)], rows)
        for form, wanted in _FORMS.items():
            if set(wanted) <= set(names):
                return _Table(path, form, [names.index(name) for name in wanted], rows)
    return None


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]


def _element(chromosome: str, start: str, end: str, kind: str = "", *, first_base: int = 1) -> Element:
    return Element(chromosome, position(start) - first_base, position(end), "promoter" in kind.lower(), [])


def _gff_element(chromosome: str, start: str, end: str, kind: str, attributes: str) -> Element:
    """The key `connected_gene` repeats, best gene first."""
    pairs = [pair.partition("=") for pair in attributes.split(";")]
    if not any(key.strip().lower() == "genehancer_id" for key, _, _ in pairs):
        raise ValueError("the attributes have no genehancer_id")
    genes = (unquote(value) for key, _, value in pairs if key.strip().lower() == "connected_gene")
    return replace(_element(chromosome, start, end, kind), genes=_distinct(genes))


def _link(identifier: str, gene: str, score: str) -> tuple[str, str, float]:
    return identifier, gene, float(score.replace(",", ".") or 0)


def _best_first(links: Iterable[tuple[str, str, float]]) -> dict[str, list[str]]:
    scored = defaultdict(list)
    for identifier, gene, score in links:
        scored[identifier].append((-score, gene))
    return {identifier: _distinct(gene for _, gene in sorted(genes)) for identifier, genes in scored.items()}


def _distinct(genes: Iterable[str]) -> list[str]:
    """A bundle separates genes by commas, and elements by line ends."""
    names = (re.sub(r"[\s,]+", "_", gene.strip()) for gene in genes)
    return list(dict.fromkeys(name for name in names if name not in ("", ".")))


def _interactions(table: _Table) -> Placed:
    """UCSC has the track on two assemblies. An id ends in its hg38 position in kb, which tells them apart."""
    elements: dict[str, Element] = {}

    def interaction(
        chromosome: str, start: str, end: str, identifier: str, *link: str
    ) -> tuple[str, str, float]:
        elements[identifier] = _element(chromosome, start, end, first_base=0)
        return _link(identifier, *link)

    genes = _best_first(table.parse(interaction))
    fitting = sum(
        identifier[-6:].isdecimal()
        and element.start - _ID_TOLERANCE <= 1000 * int(identifier[-6:]) <= element.end + _ID_TOLERANCE
        for identifier, element in elements.items()
    )
    genome = "hg38" if 2 * fitting > len(elements) else None
    return {genome: [replace(element, genes=genes[identifier]) for identifier, element in elements.items()]}


def _release(folder: Path, named: _Table | None = None) -> Placed:
    tables = _tables_in(folder, named)
    elements = dict(tables["elements"].parse(lambda *cells: (cells[-1], _element(*cells[:-1]))))
    genes = _best_first(tables["genes"].parse(_link))
    if genes.keys().isdisjoint(elements):
        raise _bad(f"{tables['genes'].path} names none of the elements. Are the tables of one release?")
    elements = {
        identifier: replace(element, genes=genes.get(identifier, []))
        for identifier, element in elements.items()
    }
    placed: Placed = {"hg38": list(elements.values())}
    if "hg19" in tables:
        places = dict(tables["hg19"].parse(lambda *cells: (cells[-1], _element(*cells[:-1]))))
        placed["hg19"] = [
            replace(place, is_promoter=elements[identifier].is_promoter, genes=elements[identifier].genes)
            for identifier, place in places.items()
            if identifier in elements
        ]
    return placed


def _tables_in(folder: Path, named: _Table | None) -> dict[str, _Table]:
    tables = {named.form: named} if named else {}
    for path in sorted(folder.iterdir()):
        wanted = re.match(r"genehancer.*(elements|gene_association|hg19)", path.name, re.IGNORECASE)
        table = _open(path) if wanted and path.is_file() else None
        if table is None or (named and table.form == named.form):
            continue
        if (first := tables.setdefault(table.form, table)) is not table:
            raise _bad(f"{first.path.name} and {path.name} are the same table. Keep one release in {folder}.")
    for form, name in (("elements", "elements"), ("genes", "gene_association_scores")):
        if form not in tables:
            raise _bad(f"{folder} lacks the table GeneHancer_AnnotSV_{name}, with its header.")
    return tables


def _bad(message: str) -> InputError:
    return InputError("bad_catalogue", message)
