"""Growth of time and memory with ten times the input"""

from benchmarks.inputs import Inputs
from benchmarks.timing import PEAKMATCH, heading, row, seconds_and_memory
from tests.servers import environment


def run(inputs: Inputs) -> None:
    env = environment(inputs.scratch / "no-store")
    commands = {
        f"`search`, {peaks:,} peaks": ["search", inputs.resized(peaks)] for peaks in (200_000, 2_000_000)
    }
    for files in (len(inputs.rows) // 10, len(inputs.rows)):
        commands[f"`predict`, {files:,} files"] = ["predict", *(one.path for one in inputs.rows[:files])]
    heading("Command", "Seconds", "Peak memory")
    for name, words in commands.items():
        seconds, memory = seconds_and_memory([PEAKMATCH, *words], env=env)
        row(name, f"{seconds:.1f}", f"{memory:.1f} GB")
