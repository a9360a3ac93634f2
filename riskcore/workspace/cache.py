"""What was last read from the workspace, in memory only. A stored file never changes."""

from functools import lru_cache
from pathlib import Path

from riskcore.arrays import Floats
from riskcore.cohort.cohort import Cohort
from riskcore.reading.files import load, read_bytes
from riskcore.reading.table import Table
from riskcore.study.description import Description, describe_cohort
from riskcore.study.modelfile import load_study, read_array
from riskcore.study.settings import Settings
from riskcore.study.study import Study


def table(path: Path, settings: Settings) -> Table:
    return _table(path, Settings(reading=settings.reading).to_json())


def cohort(path: Path, settings: Settings) -> Cohort:
    return _cohort(path, _of_cohort(settings))


def description(path: Path, settings: Settings) -> Description:
    return _description(path, _of_cohort(settings), settings.learn_missing)


def _of_cohort(settings: Settings) -> str:
    return Settings(settings.reading, settings.preparation, settings.question).to_json()


@lru_cache(4)
def _table(path: Path, settings: str) -> Table:
    return read_bytes(load(path), Settings.from_json(settings).reading)


@lru_cache(4)
def _cohort(path: Path, settings: str) -> Cohort:
    parsed = Settings.from_json(settings)
    return parsed.cohort(table(path, parsed))


@lru_cache(16)
def _description(path: Path, settings: str, learn_missing: bool) -> Description:
    return describe_cohort(_cohort(path, settings), learn_missing)


@lru_cache(32)
def study(path: Path) -> Study:
    return load_study(path)


@lru_cache(8)
def held_out(path: Path) -> Floats:
    return read_array(load(path))


def forget() -> None:
    for cached in (_table, _cohort, _description, study, held_out):
        cached.cache_clear()
