"""Training RE-VAE in torch, and exporting it as plain arrays."""

from dataclasses import dataclass, field, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from peakmatch.models.re_vae import ReVae
from peakmatch.models.space import Space
from peakmatch.models.universe import Universe
from peakmatch.models.weights import RegionWeights
from peakmatch.progress import Progress
from peakmatch.training.corpus import Corpus
from peakmatch.training.examples import FORMS, choose_examples, forms
from peakmatch.training.settings import VaeSettings
from peakmatch.training.vae_features import Features, fit_features
from peakmatch.training.whitening import whitening


@dataclass
class VaeHistory:
    """Mean loss per file after each epoch, and the final mean absolute error of reconstruction."""

    training_loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    reconstruction_error: float = 0.0


class _Network(nn.Module):
    """One dense layer with batch normalisation each for the mean and the log variance; a sigmoid decoder."""

    def __init__(self, features: int, settings: VaeSettings) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = nn.Linear(features, 2 * settings.dimensions)
        self.normalise = nn.BatchNorm1d(2 * settings.dimensions)
        self.decoder = nn.Linear(settings.dimensions, features)

    def forward(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Each file's loss, and its reconstruction's logits."""
        seen = inputs
        if self.training and self.settings.input_dropout:
            # Each file loses its own share of peaks, as under a stricter threshold.
            seen = inputs * (
                torch.rand_like(inputs) >= self.settings.input_dropout * torch.rand(len(inputs), 1)
            )
        if self.settings.unit_inputs:
            seen = nn.functional.normalize(seen)
        hidden = self.normalise(self.encoder(seen))
        mean, log_variance = (hidden.relu() if self.settings.rectified else hidden).chunk(2, dim=1)
        latent = mean + torch.randn_like(mean) * (log_variance / 2).exp() if self.training else mean
        logits = self.decoder(latent)
        # The paper names squared error, but the loss that it reports fits only summed cross-entropy.
        error = nn.functional.binary_cross_entropy_with_logits(logits, inputs, reduction="none").sum(dim=1)
        divergence = (mean**2 + log_variance.exp() - 1 - log_variance).sum(dim=1) / 2
        return error + divergence, logits


def fit_re_vae(
    corpus: Corpus, catalogue: Universe, settings: VaeSettings, *, seed: int, progress: Progress
) -> tuple[ReVae, VaeHistory]:
    features = fit_features(corpus, catalogue, settings, progress=progress)
    model, history = train_re_vae(features, settings, seed=seed, progress=progress)
    if settings.whitened:
        examples = corpus.take(choose_examples(corpus.labels, np.random.default_rng(seed)))
        model = _steadied(model, examples, progress)
    return model, history


def _steadied(model: ReVae, corpus: Corpus, progress: Progress) -> ReVae:
    """With the directions shrunk in which the altered copies of one file differ."""
    by_file = corpus.map(lambda regions: [*map(model.embed, forms(regions))], progress, "Altering files")
    latent = np.concatenate(list(by_file))
    axes = whitening(latent, np.repeat(np.arange(len(corpus)), FORMS).astype(np.str_), shrinkage=0.5)
    return _on_axes(model, Space(latent[::FORMS].mean(axis=0), axes.matrix))


def _on_axes(model: ReVae, axes: Space) -> ReVae:
    """The same model on other latent axes."""
    return replace(
        model,
        encoder=RegionWeights.quantise(model.encoder.matrix() @ axes.matrix, steps_per_deviation=16),
        bias=(model.bias - axes.centre) @ axes.matrix,
        decoder=RegionWeights.quantise(
            model.decoder.matrix() @ np.linalg.inv(axes.matrix), steps_per_deviation=8
        ),
    )


def train_re_vae(
    features: Features, settings: VaeSettings, *, seed: int, progress: Progress
) -> tuple[ReVae, VaeHistory]:
    torch.manual_seed(seed)
    inputs = torch.from_numpy(features.inputs)[torch.randperm(len(features.inputs))]
    held = min(int(settings.validation_share * len(inputs)), len(inputs) - 2)
    validation, training = inputs[:held], inputs[held:]
    network = _Network(inputs.shape[1], settings)
    if settings.start_from_mean:
        network.decoder.bias.data = training.mean(dim=0).logit(eps=1e-3)
    optimiser = torch.optim.Adam(network.parameters(), lr=settings.learning_rate, fused=True)
    history = VaeHistory()
    for _ in progress(range(settings.epochs), "Training RE-VAE"):
        history.training_loss.append(_epoch(network.train(), optimiser, training))
        if held:
            history.validation_loss.append(_assess(network, validation)[0])
    history.reconstruction_error = _assess(network, validation if held else training)[1]
    return _export(network, features), history


def _epoch(network: _Network, optimiser: torch.optim.Optimizer, inputs: torch.Tensor) -> float:
    total = 0.0
    # Equal batches: batch normalisation cannot take a last batch of one.
    batches = max(1, min(round(len(inputs) / network.settings.batch_size), len(inputs) // 2))
    for batch in torch.randperm(len(inputs)).tensor_split(batches):
        losses, _ = network(inputs[batch])
        optimiser.zero_grad()
        losses.mean().backward()
        optimiser.step()
        total += losses.sum().item()
    return total / len(inputs)


@torch.no_grad()
def _assess(network: _Network, inputs: torch.Tensor) -> tuple[float, float]:
    loss = error = 0.0
    for batch in inputs.split(500):
        losses, logits = network.eval()(batch)
        loss += losses.sum().item()
        error += (logits.sigmoid() - batch).abs().mean(dim=1).sum().item()
    return loss / len(inputs), error / len(inputs)


def _export(network: _Network, features: Features) -> ReVae:
    fused = nn.utils.fuse_linear_bn_eval(network.encoder.eval(), network.normalise.eval())
    mean = slice(network.settings.dimensions)
    encoder, bias, decoder = (
        _array(fused.weight[mean].T),
        _array(fused.bias[mean]),
        _array(network.decoder.weight),
    )
    model = ReVae(
        regions=features.regions,
        elements=features.elements,
        scaling=features.scaling,
        unit_inputs=network.settings.unit_inputs,
        encoder=RegionWeights.quantise(encoder, steps_per_deviation=16),
        bias=bias,
        rectified=network.settings.rectified,
        decoder=RegionWeights.quantise(decoder, steps_per_deviation=8),
    )
    if not network.settings.whitened:
        return model
    lengths = np.linalg.norm(features.inputs, axis=1, keepdims=True).clip(1e-6)
    latent = features.inputs @ encoder / (lengths if network.settings.unit_inputs else 1) + bias
    return _on_axes(model, whitening(latent, np.full(len(latent), "all"), shrinkage=0))


def _array(tensor: torch.Tensor) -> NDArray[np.float32]:
    return tensor.detach().contiguous().numpy()
