"""A messy file to its vector, beside the same file clean"""

from functools import partial

from benchmarks.inputs import Inputs
from benchmarks.timing import heading, medians, ms, row, times
from peakmatch.analysis.fingerprint import embed


def run(inputs: Inputs) -> None:
    heading("File", "Clean", "Messy", "Cost")
    for path in inputs.sizes():
        forms = {"clean": path.read_bytes(), "messy": inputs.messy(path).read_bytes()}
        runs = {
            form: partial(embed, inputs.bundle.bundle, data, model="region-set2vec")
            for form, data in forms.items()
        }
        if (runs["clean"]()[1] != runs["messy"]()[1]).any():
            raise RuntimeError(f"The mess changed the vector of {path}.")
        seconds = medians(runs)
        row(path.name, ms(seconds["clean"]), ms(seconds["messy"]), times(seconds["messy"] / seconds["clean"]))
