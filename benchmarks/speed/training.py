"""A whole default study of each real cohort, against a script that cross-validates LightGBM."""

import json
from pathlib import Path
from statistics import mean

from benchmarks.speed.bench import Row, python, riskcore
from riskcore.validation.resampling import default_repeats

PEER = Path(__file__).with_name("boosted_script.py")
TURNS = 2


def options(entry):
    """The benchmark's question, as options of `train`."""
    given = [("--outcome", entry["outcome"]), ("--event", entry["event"])]
    if entry.get("time"):
        given += [("--time", entry["time"]), ("--horizon", entry["benchmark_horizon"])]
    given += [("--exclude", name) for name in [*entry["exclude"], entry.get("site")] if name]
    given += [("--categorical", name) for name in entry["categorical"]]
    given += [("--competing", 1)] * (entry["name"] == "pbc")  # a transplant
    return [part for pair in given for part in pair]


def rows(bench):
    folder = bench.shared / "cohorts"
    entries = {each["name"]: each for each in json.loads((folder / "manifest.json").read_text())}

    def trained(name, *more):
        file, out = folder / entries[name]["file"], bench.scratch / "study.riskcore"
        return riskcore("train", file, *options(entries[name]), *more, "--out", out).seconds

    def least(ours, theirs):
        return map(min, zip(*((ours(), theirs()) for _ in range(TURNS)), strict=True))

    ratios = []
    for name, entry in entries.items():
        ours, theirs = least(
            lambda name=name: trained(name),
            lambda name=name, entry=entry: (
                python(PEER, folder, name, default_repeats(entry["rows"])).seconds
            ),
        )
        ratios.append(ours / theirs)
        yield Row(f"`train` on {name}", ours, "LightGBM's script", theirs, 1.5)
    yield Row("`train`, the mean of those ratios", mean(ratios), "LightGBM's script", 1, 1, "×")
    for what, more in {"`train` on gbsg": (), "With 100 resamples": ("--bootstrap", 100)}.items():
        ours, theirs = least(
            lambda more=more: trained("gbsg", *more),
            lambda more=more: trained("gbsg", *more, "--jobs", 1),
        )
        yield Row(what, ours, "`--jobs 1`", theirs, 1)
