"""A small labelled collection of synthetic files, and a bundle trained on it in seconds."""

from peakmatch.examples import example_peaks
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle
from peakmatch.training.genome_files import GenomeFiles
from peakmatch.training.pipeline import train
from peakmatch.training.settings import TrainingSettings, VaeSettings, Word2VecSettings

TISSUES = {"K562": "blood", "GM12878": "blood", "HeLa-S3": "cervix", "NHEK": "skin"}
TARGETS = ("CTCF", "H3K27me3", "POLR2A", "open chromatin")


def tiny_settings(seed=0):
    return TrainingSettings(
        seed=seed,
        universe_size=40_000,
        word2vec=Word2VecSettings(dimensions=16, shuffles=1, tokens_per_shuffle=50_000),
        vae=VaeSettings(features=2000, dimensions=12, epochs=40),
    )


def write_tiny_sheet(folder, seed=0):
    """One file for each biosample and target, alternately on hg19 and hg38."""
    folder.mkdir(parents=True, exist_ok=True)
    shipped = Bundle.load(SHIPPED_BUNDLE).first
    lines = ["file\tgenome\ttarget\tbiosample\ttissue"]
    for biosample, tissue in TISSUES.items():
        for target in TARGETS:
            name, genome = f"{len(lines)}.bed", ("hg19", "hg38")[len(lines) % 2]
            peaks = example_peaks(shipped, seed=seed, genome=genome, target=target, biosample=biosample)
            (folder / name).write_bytes(peaks)
            lines.append(f"{name}\t{genome}\t{target}\t{biosample}\t{tissue}")
    (folder / "sheet.tsv").write_text("\n".join(lines) + "\n")
    return folder / "sheet.tsv"


def build_tiny_bundle(folder, seed=0):
    return train(
        write_tiny_sheet(folder / "files", seed), folder / "bundle", tiny_settings(seed), GenomeFiles()
    ).path
