"""Prints the table of speeds.

python -m benchmarks.speed DATA_FOLDER [--release CHECKOUT] [--noisecut PYTHON] [--only PART,PART]
"""

import argparse
import compileall
import os
import re
import sys
import sysconfig
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.bench import CHECKOUT, Bench, riskcore

# Each is a module here, whose `rows` takes the bench and yields its rows.
PARTS = ("training", "large", "models", "reading", "records", "ledger", "features", "pages")


def compile_as_installed(folder, checkouts):
    """Installing compiles byte code. Without it, every command would first compile pandas."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = sys.pycache_prefix = str(folder)
    for path in (sysconfig.get_path("purelib"), *(each / "riskcore" for each in checkouts)):
        compileall.compile_dir(path, rx=re.compile(r"\btests\b"), quiet=2, workers=0)
    riskcore("--help")  # for the standard library


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--release", type=Path)
    parser.add_argument("--noisecut", type=Path)
    parser.add_argument("--only", default=",".join(PARTS))
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        bench = Bench(arguments.folder.resolve(), Path(name), arguments.release, arguments.noisecut)
        byte_code = os.environ.get("PYTHONPYCACHEPREFIX", bench.scratch / "byte code")
        compile_as_installed(byte_code, filter(None, [CHECKOUT, bench.release]))
        print("| What | Ours | Against | Theirs | Ratio | Aim |\n|---|---|---|---|---|---|")
        for part in arguments.only.split(","):
            for row in import_module(f"benchmarks.speed.{part}").rows(bench):
                print(row, flush=True)


if __name__ == "__main__":
    main()
