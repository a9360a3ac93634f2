"""How long `riskcore --help` takes, beside importing pandas.

python -m benchmarks.start_up
"""

import subprocess
import sys
from statistics import median
from timeit import timeit

COMMANDS = {
    "riskcore --help": ["-m", "riskcore", "--help"],
    "import pandas": ["-c", "import pandas"],
}


def seconds(arguments):
    return timeit(
        lambda: subprocess.run([sys.executable, *arguments], capture_output=True, check=True),
        number=1,
    )


if __name__ == "__main__":
    rounds = [list(map(seconds, COMMANDS.values())) for _ in range(15)]
    ours, theirs = map(median, zip(*rounds, strict=True))
    print(f"--help takes {ours:.2f} s, {ours / theirs:.2f} times as long as importing pandas")
