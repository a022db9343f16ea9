"""The options and the progress bars that `train` and `evaluate` share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peakmatch.errors import InputError, PeakmatchError

if TYPE_CHECKING:
    from peakmatch.training.genome_files import GenomeFiles


_PANEL = "Genome (human and mouse files need none of these)"

Sheet = Annotated[Path, typer.Argument(help="A table with a `file` column, labels and optionally `genome`.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
Genome = Annotated[
    str | None,
    typer.Option(
        help="The main assembly: that of the catalogue, and of rows that name none.", rich_help_panel=_PANEL
    ),
]
ChromSizes = Annotated[
    Path | None, typer.Option(help="Chromosome names and lengths.", rich_help_panel=_PANEL)
]
Chain = Annotated[
    list[Path] | None,
    typer.Option(help="A chain to or from another assembly to serve. Repeatable.", rich_help_panel=_PANEL),
]
CatalogueFile = Annotated[
    Path | None,
    typer.Option(
        "--catalogue",
        help="Enhancers and promoters with genes, or GeneHancer's files.",
        rich_help_panel=_PANEL,
    ),
]
Gaps = Annotated[
    list[str] | None, typer.Option(metavar="GENOME=BED", help="An assembly's gaps.", rich_help_panel=_PANEL)
]
Exclusion = Annotated[
    list[str] | None,
    typer.Option(metavar="GENOME=BED", help="An assembly's artefact regions.", rich_help_panel=_PANEL),
]
Genes = Annotated[
    list[str] | None,
    typer.Option(metavar="GENOME=TABLE", help="An assembly's gene positions.", rich_help_panel=_PANEL),
]


def genome_files(
    genome: Genome,
    chrom_sizes: ChromSizes,
    chain: Chain,
    catalogue: CatalogueFile,
    gaps: Gaps,
    exclusion: Exclusion,
    genes: Genes,
) -> GenomeFiles:
    from peakmatch.training.genome_files import GenomeFiles

    by_genome = map(_by_genome, (gaps, exclusion, genes))
    return GenomeFiles(genome, chrom_sizes, tuple(chain or ()), catalogue, *by_genome)


def _by_genome(values: list[str] | None) -> dict[str, Path]:
    pairs = [value.partition("=") for value in values or []]
    for genome, equals, _ in pairs:
        if not equals:
            raise InputError("bad_option", f"{genome!r} is not GENOME=FILE, such as hg38=gaps.bed.")
    return {genome: Path(path).expanduser() for genome, _, path in pairs}


def progress_bars[T](steps: Sequence[T], description: str, /) -> Iterable[T]:
    from rich.console import Console
    from rich.progress import track

    return track(steps, f"{description:<24}", console=Console(stderr=True))


def missing_training_extra(error: ModuleNotFoundError) -> PeakmatchError:
    return PeakmatchError(
        "missing_dependency",
        f'This needs {error.name}. In the checkout, run `pip install ".[train]"` '
        "and `python scripts/install_gensim.py`.",
    )
