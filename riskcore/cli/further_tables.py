"""The further tables that a command is given."""

from collections.abc import Sequence
from pathlib import Path

from riskcore.errors import InputError
from riskcore.preparation.steps import Preparation
from riskcore.sources.bundles import TableFile
from riskcore.sources.normalisation import name_key
from riskcore.text import quoted

_HOW = "Say how to use it under “records”, “codes” or “joins” in the settings (--settings)."


def paths_of(given: Sequence[str] | None) -> list[Path]:
    return [Path(text.partition("=")[2].strip()).expanduser() for text in given or ()]


def tables_of(given: Sequence[str] | None, preparation: Preparation | None) -> dict[str, TableFile]:
    """Refuses a table that the `preparation` does not name, which would be ignored."""
    used = {name_key(step.table): step.table for step in preparation.further} if preparation else {}
    tables = {}
    for text, path in zip(given or (), paths_of(given), strict=True):
        name, sign, _ = map(str.strip, text.partition("="))
        if not (name and sign):
            raise InputError(f"--table “{text}” must be a name, = and a file, as in labs=labs.csv.")
        if preparation and name_key(name) not in used:
            known = f"They use {quoted(used.values())}." if used else _HOW
            raise InputError(f"The settings use no table “{name}”. {known}")
        if (name := used.get(name_key(name), name)) in tables:
            raise InputError(f"The table “{name}” is given twice. Give it once.")
        if not path.is_file():
            raise InputError(f"The file “{path}” cannot be opened: there is no such file.")
        tables[name] = TableFile(path.name, path)
    return tables
