"""A whole study of a very long table, and of a very wide one, against the last release."""

from benchmarks.measuring import simulated, wide
from benchmarks.speed.bench import CHECKOUT, Row, riskcore


def rows(bench):
    if not bench.release:
        return
    file = bench.scratch / "large.csv"

    def ours_and_theirs(frame):
        frame.to_csv(file, index=False)
        del frame
        for number, checkout in enumerate((CHECKOUT, bench.release)):
            out = bench.scratch / f"{number}.riskcore"
            question = ("--outcome", "y", "--event", 1)
            yield riskcore("train", file, *question, "--out", out, checkout=checkout, memory=True)

    ours, theirs = ours_and_theirs(simulated(1_000_000))
    yield Row("`train`, a million patients", ours.seconds, "The last release", theirs.seconds, 0.25)
    yield Row("Its memory", ours.gigabytes, "The last release", theirs.gigabytes, 1, "GB")
    ours, theirs = ours_and_theirs(wide(200, 3000))
    what = "`train`, 200 patients and 3,000 columns"
    yield Row(what, ours.seconds, "The last release", theirs.seconds, 0.15)
