"""Each feature through each interface, on a small input and on one ten times larger"""

import gzip
import json
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import numpy as np

from benchmarks.inputs import Inputs
from benchmarks.timing import heading, medians, ms, row, seconds_of, times, whole_process
from peakmatch.examples import example_peaks
from peakmatch.sheets.reading import SheetRow
from peakmatch_client import Client
from tests.servers import Server

SCALES, PEAKS, FILES, BASES, ROUNDS = (1, 10), 10_000, 10, 100_000, 3


class Work(NamedTuple):
    name: str
    size: int
    command: list[object]
    http: Callable[[], object]
    sdk: Callable[[], object]


def run(inputs: Inputs) -> None:
    """The server is warm, and is sent one file at a time, except by the SDK's `check_sheet`."""
    program, env = inputs.program("peakmatch"), inputs.environment()
    with (
        Server(inputs.environment(inputs.scratch / "home"), [program]) as server,
        Client(server.url) as client,
    ):
        server.http.event_hooks["response"] = [httpx.Response.raise_for_status]
        heading("Work", "Sizes", "Command", "HTTP", "SDK")
        for pair in zip(*(_works(inputs, scale, server.http, client) for scale in SCALES), strict=True):
            commands = [partial(whole_process, [program, *work.command], env=env) for work in pair]
            ways = [commands, [work.http for work in pair], [work.sdk for work in pair]]
            row(pair[0].name, " and ".join(f"{work.size:,}" for work in pair), *map(_timed, ways))
        print()
        heading("Work", "Time")
        _page(inputs, server.url)
    seconds = [whole_process(_atlas_add(inputs, FILES * scale), env=env) for scale in SCALES]
    row(f"`atlas add`, {FILES} and {10 * FILES} files, once", _growth(*seconds))


def _timed(calls: list[Callable[[], Any]]) -> str:
    calls[0]()
    return _growth(*medians(dict(zip(("small", "large"), calls, strict=True)), ROUNDS).values())


def _growth(small: float, large: float) -> str:
    return f"{ms(small)}; {ms(large)} ({times(large / small)})"


def _works(inputs: Inputs, scale: int, http: httpx.Client, client: Client) -> Iterator[Work]:
    def on_files(name: str, size: int, call: str, paths: list[Path], **options: str) -> Work:
        flags = [f"--{option}={value}" for option, value in options.items()]
        return Work(
            name,
            size,
            [call, *paths, *flags],
            lambda: [http.post(f"/v1/{call}", content=path.read_bytes(), params=options) for path in paths],
            lambda: [getattr(client, call)(path, **options) for path in paths],
        )

    peaks, rows = PEAKS * scale, _middling(inputs, FILES * scale)
    yield on_files("`enrich`: regions", peaks, "enrich", [inputs.resized(peaks)])
    place = {"locus": f"chr8:127000001-{127_000_000 + BASES * scale}", "genome": "hg38"}
    yield Work(
        "`locus`: bases",
        BASES * scale,
        ["locus", place["locus"], "--genome", place["genome"]],
        partial(http.get, "/v1/locus", params=place),
        partial(client.locus, **place),
    )
    mixed = inputs.resized(peaks, _mixed(inputs))
    found = "named" if client.predict(mixed).mixture else "not named"
    yield on_files(f"`predict`, a mixture ({found} at {peaks:,}): peaks", peaks, "predict", [mixed])
    mouse = example_peaks(inputs.bundle.bundle, genome="mm10", biosample="MEL", peaks=PEAKS)
    mouse_file = inputs.resized(peaks, inputs.write("mouse.gz", mouse.partition(b"\n")[2]))
    yield on_files("`search`, made-up mouse: peaks", peaks, "search", [mouse_file])
    yield on_files("`predict`: files", len(rows), "predict", [one.path for one in rows])
    sheet, folder = _results(inputs, rows)
    yield Work(
        "`check --peaks`: samples",
        len(rows),
        ["check", sheet, "--peaks", folder],
        partial(_check, http, sheet, folder),
        partial(client.check_sheet, sheet, folder, progress=False),
    )


def _middling(inputs: Inputs, count: int) -> list[SheetRow]:
    """Files of middling size, so that ten times as many are about ten times the bytes."""
    by_size = sorted(inputs.rows, key=lambda one: one.path.stat().st_size)
    return by_size[(len(by_size) - count) // 2 :][:count]


def _mixed(inputs: Inputs) -> Path:
    """The sheet's first two files of H3K27ac on one assembly from different tissues."""
    marked = [one for one in inputs.rows if one.labels.get("target") == "H3K27ac" and "tissue" in one.labels]
    pair = next(
        (a, b)
        for a, b in combinations(marked, 2)
        if a.genome == b.genome and a.labels["tissue"] != b.labels["tissue"]
    )
    lines = (line for one in pair for line in gzip.decompress(one.path.read_bytes()).splitlines())
    return inputs.write("mixed.gz", b"".join(b"\t".join(line.split()[:3]) + b"\n" for line in lines))


def _results(inputs: Inputs, rows: list[SheetRow]) -> tuple[Path, Path]:
    """A sheet and a folder of results, as nf-core/chipseq has them."""
    folder = inputs.scratch / f"results-{len(rows)}"
    (called := folder / "bwa/merged_library/macs3/narrow_peak").mkdir(parents=True)
    lines = ["sample,fastq_1,replicate,antibody,control"]
    for number, one in enumerate(rows):
        (called / f"S{number}_REP1_peaks.narrowPeak.gz").symlink_to(one.path.resolve())
        lines.append(f"S{number},reads.fastq.gz,1,{one.labels.get('target', 'CTCF')},input")
    (sheet := folder / "samplesheet.csv").write_text("\n".join(lines))
    return sheet, folder


def _check(http: httpx.Client, sheet: Path, folder: Path) -> None:
    paths = "\n".join(str(path.relative_to(folder)) for path in folder.rglob("*.gz"))
    plan = http.post("/v1/check/plan", files={"file": sheet.read_bytes(), "paths": paths.encode()}).json()
    answers = []
    for one in plan["files"]:
        options = {"name": one["path"], "label": [f"{key}={value}" for key, value in one["labels"].items()]}
        answer = http.post("/v1/check/file", content=(folder / one["path"]).read_bytes(), params=options)
        answers.append(json.dumps(answer.json()))
    http.post("/v1/check", content="\n".join(answers))


def _page(inputs: Inputs, url: str) -> None:
    """Each visit has a new profile, and so an empty cache."""
    from playwright.sync_api import sync_playwright

    def visit(count: int) -> tuple[float, float, float]:
        with browser.new_context() as context:
            page = context.new_page()
            page.goto(url)
            usable = page.wait_for_function("() => document.querySelector('#view h1') && performance.now()")
            paint = page.wait_for_function(
                "() => performance.getEntriesByName('first-contentful-paint')[0]?.startTime"
            )
            files = [str(one.path) for one in _middling(inputs, count)]
            drag = {"x": 200, "y": 200, "data": {"items": [], "files": files, "dragOperationsMask": 1}}
            mouse = context.new_cdp_session(page)

            def drop() -> None:
                for step in ("dragEnter", "dragOver", "drop"):
                    mouse.send("Input.dispatchDragEvent", drag | {"type": step})
                done = f"() => document.querySelector('#batch h3')?.textContent === '{count} files'"
                page.wait_for_function(done, timeout=0)

            return paint.json_value() / 1000, usable.json_value() / 1000, seconds_of(drop)

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        visits = [[visit(FILES * scale) for scale in SCALES] for _ in range(ROUNDS)]
    small, large = np.median(visits, axis=0)
    row("The page's first paint", ms(small[0]))
    row("The page, ready for files", ms(small[1]))
    row(f"{FILES} and {10 * FILES} files dropped on it", _growth(small[2], large[2]))


def _atlas_add(inputs: Inputs, count: int) -> list[object]:
    """Every other peak of each file, since the atlas leaves out a file that it has."""
    lines = ["file\tgenome\ttarget\tbiosample\ttissue"]
    for number, one in enumerate(_middling(inputs, count)):
        half = gzip.decompress(one.path.read_bytes()).splitlines(keepends=True)[::2]
        labels = (one.labels.get(key, "") for key in ("target", "biosample", "tissue"))
        lines.append(
            "\t".join([inputs.write(f"half-{number}.gz", b"".join(half)).name, one.genome or "", *labels])
        )
    (sheet := inputs.scratch / "halves.tsv").write_text("\n".join(lines))
    return [inputs.program("peakmatch"), "atlas", "add", sheet, "--out", inputs.scratch / f"atlas-{count}"]
