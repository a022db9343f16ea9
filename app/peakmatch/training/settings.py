"""Training settings: our defaults, and each paper's recipe as a named preset."""

from dataclasses import dataclass, field
from typing import Literal

from peakmatch.errors import InputError


@dataclass(frozen=True)
class Word2VecSettings:
    universe: Literal["tiles", "union"] = "tiles"
    dimensions: int = 100
    start_from_svd: bool = True
    window: int = 5
    shuffles: int = 4
    """With none, the vectors stay at their start."""
    tokens_per_shuffle: int | None = 5_200_000
    """A budget shared equally by the files; None uses every token of each."""
    learning_rate: float = 0.025
    workers: int = 1
    """More than one is quicker, but the result then varies from run to run."""
    fine_tuned: bool = True
    target_dimensions: int = 40
    origin_dimensions: int = 52
    """Fine-tuning adds at most this many dimensions for labels."""


@dataclass(frozen=True)
class VaeSettings:
    features: int = 24_000
    min_active_share: float = 0.01
    variance_within_target: bool = True
    ranked_signal: bool = True
    unit_inputs: bool = True
    rectified: bool = False
    dimensions: int = 100
    batch_size: int = 50
    epochs: int = 30
    learning_rate: float = 0.005
    input_dropout: float = 0.5
    validation_share: float = 0.0
    start_from_mean: bool = True
    """Start the decoder at each feature's mean, so that no epochs are spent on finding it."""
    whitened: bool = True
    """Decorrelate the latent axes afterwards. Otherwise a few that tell marks apart dominate every PCC."""


@dataclass(frozen=True)
class TrainingSettings:
    seed: int = 0
    universe_size: int = 204_800
    labels: tuple[str, ...] = ()
    """The columns to predict. Empty means target, biosample and tissue, or else every column of classes."""
    word2vec: Word2VecSettings = field(default_factory=Word2VecSettings)
    vae: VaeSettings = field(default_factory=VaeSettings)


PAPER_WORD2VEC = Word2VecSettings(
    universe="union",
    dimensions=100,
    start_from_svd=False,
    window=100,
    shuffles=20,
    tokens_per_shuffle=None,
    workers=2,
    fine_tuned=False,
)
PAPER_VAE = VaeSettings(
    features=10_000,
    min_active_share=0.5,
    variance_within_target=False,
    ranked_signal=False,
    unit_inputs=False,
    rectified=True,
    epochs=50,
    input_dropout=0.0,
    validation_share=0.2,
    start_from_mean=False,
    whitened=False,
)
PRESETS = {
    "default": TrainingSettings(),
    "paper": TrainingSettings(word2vec=PAPER_WORD2VEC, vae=PAPER_VAE),
    "paper-region-set2vec": TrainingSettings(word2vec=PAPER_WORD2VEC),
    "paper-re-vae": TrainingSettings(vae=PAPER_VAE),
}


def preset(name: str) -> TrainingSettings:
    if name not in PRESETS:
        raise InputError(
            "unknown_preset", f"There is no preset {name!r}. Choose one of: {', '.join(PRESETS)}."
        )
    return PRESETS[name]
