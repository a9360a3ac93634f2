"""What a second job gains on gusto, leaving out each of its 16 regions.

python -m benchmarks.jobs GUSTO_FILE
"""

import math
import sys
import time
from pathlib import Path

from riskcore.cohort.question import Question
from riskcore.jobs.cluster import spread_over
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload, train

SETTINGS = Settings(
    question=Question("day30", ("1",), exclude=("grpl", "grps", "tpa"), site="regl")
)


def timed(upload, jobs):
    """Seconds in all, seconds outside the fits, and the number of fits."""
    marks = []
    start = time.perf_counter()
    with spread_over(jobs, None):
        train(upload, SETTINGS, lambda _, doing: marks.append((doing, time.perf_counter())))
    total = time.perf_counter() - start
    fits = [moment for doing, moment in marks if "(fit " in doing]
    return total, total - (dict(marks)["Measuring performance"] - fits[0]), len(fits)


if __name__ == "__main__":
    gusto = Upload("gusto", Path(sys.argv[1]).read_bytes())
    (one, serial, count) = timed(gusto, 1)
    (two, _, _) = timed(gusto, 2)
    many = serial + (one - serial) * math.ceil(count / 32) / count
    print(f"One job {one:.0f} s, two jobs {two:.0f} s: {one / two:.2f} times as fast")
    print(
        f"The serial share is {serial / one:.1%}; with {count} fits, 32 cores would give at most "
        f"{one / many:.0f} times"
    )
