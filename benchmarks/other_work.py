"""Other work, as a whole command and as a call to a warm server"""

import subprocess
from collections.abc import Callable

from benchmarks.inputs import Inputs
from benchmarks.timing import PEAKMATCH, heading, medians, ms, row, seconds_of
from peakmatch_client import Client
from tests.servers import environment, serving


def run(inputs: Inputs) -> None:
    usual, large, files = inputs.files[0], inputs.resized(2_000_000), len(inputs.rows)
    labelled = [(one.path, {"labels": one.labels, "genome": one.genome}) for one in inputs.rows]
    env = environment(inputs.scratch / "commands")

    def command(words: list[object]) -> None:
        done = subprocess.run([PEAKMATCH, *map(str, words)], env=env, capture_output=True, text=True)
        if done.returncode and not done.stdout:  # a check that finds a conflict also exits with 1
            raise RuntimeError(done.stderr)

    heading("Work", "Command", "SDK")
    with serving(inputs.scratch / "server") as server, Client(server.url) as client:
        work: dict[str, tuple[list[object], Callable[[], object]]] = {
            f"`explain`, {usual.name}": (["explain", usual], lambda: client.explain(usual)),
            "`explain`, 2 million peaks": (["explain", large], lambda: client.explain(large)),
            "`biology tissue=blood`": (["biology", "tissue=blood"], lambda: client.biology("tissue=blood")),
            "`heatmap`": (["heatmap", usual], lambda: client.heatmap([client.embed(usual, model="re-vae")])),
            f"`check`, {files} files": (
                ["check", inputs.sheet],
                lambda: client.check(labelled, progress=False),
            ),
            f"`add`, {files} files": (
                ["add", inputs.sheet, "--collection", "lab"],
                lambda: client.upload_many(labelled, collection="lab", progress=False),
            ),
            "`audit` of those": (["audit", "lab"], lambda: client.audit("lab")),
            "`list` of those": (["list"], lambda: list(client.list_region_sets())),
            "`export` as Parquet": (
                ["export", "lab", "--out", inputs.scratch / "lab.parquet"],
                lambda: client.export_vectors("lab", inputs.scratch / "lab-by-sdk.parquet"),
            ),
        }
        for name, (words, call) in work.items():
            whole = seconds_of(lambda words=words: command(words))
            repeatable = words[0] in ("explain", "biology", "heatmap", "list")
            warm = medians({name: call}, rounds=3, warm_up=True)[name] if repeatable else seconds_of(call)
            row(name, ms(whole), ms(warm))
