from dataclasses import replace

import pytest
from typer.testing import CliRunner

from peakmatch.cli.main import command_line
from peakmatch.errors import InputError
from peakmatch.models.bundle import Bundle
from peakmatch.progress import silently
from peakmatch.training.re_vae import train_re_vae
from peakmatch.training.settings import PRESETS
from peakmatch.training.sweep import parse_grid
from peakmatch.training.vae_features import fit_features


def test_the_sweep_records_every_loss_and_trains_with_the_best(sheet, tiny, settings, tmp_path, monkeypatch):
    monkeypatch.setitem(PRESETS, "default", settings)
    grid = [f"--sweep-over={text}" for text in ("dimensions=4,6", "Learning-Rate=0.0001, 0.02", "epochs=3,8")]
    header, *rows = sheet.read_text().splitlines()
    marked = sheet.with_name("with_excluded.tsv")
    marked.write_text("\n".join([f"{header}\texclude", f"{rows[0]}\tmislabelled", *rows[1:]]))
    CliRunner().invoke(
        command_line(), ["train", str(marked), "--out", str(tmp_path), *grid], catch_exceptions=False
    )
    bundle = Bundle.load(tmp_path).first
    trials = bundle.training["sweep"]
    losses = [trial.pop("validation_loss") for trial in trials]
    assert len(trials) == 8
    assert losses == sorted(losses)
    assert trials[0].items() <= bundle.training["settings"]["vae"].items()
    assert bundle.model("re-vae").dimensions == trials[0]["dimensions"]

    features = fit_features(
        tiny[0].take(range(1, len(rows))), tiny[1].catalogue.elements, settings.vae, progress=silently
    )
    for trial, loss in zip(trials, losses, strict=True):
        alone = replace(settings.vae, **trial, validation_share=0.2)
        _, history = train_re_vae(features, alone, seed=0, progress=silently)
        assert history.validation_loss[-1] == pytest.approx(loss, rel=1e-4)


@pytest.mark.parametrize("text", ["depth=3", "epochs", "epochs=1.5", "dimensions=0", "learning_rate=nan"])
def test_a_bad_grid_is_refused(text):
    with pytest.raises(InputError, match=r"Choose from|give values from"):
        parse_grid([text])
