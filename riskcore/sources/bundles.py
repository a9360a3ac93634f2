"""A file of patients and its further tables as one stored file, so that they change together."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from riskcore.errors import refusing

_START = b"\0riskcore tables\n"


@dataclass(frozen=True)
class TableFile:
    """The file, or data frame, that holds a further table."""

    file_name: str
    content: bytes | Path  # a command leaves a long file on the disk
    columns: pa.Table | None = None  # a data frame's, which has no content

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> "TableFile":
        """A table that is in memory. A column of mixed values is taken as text."""
        mixed = {name: "str" for name, kind in frame.dtypes.items() if kind == np.dtype(object)}
        named = frame.astype(mixed).rename(columns=str)
        return cls("", b"", pa.Table.from_pandas(named, preserve_index=False, nthreads=1))

    @property
    def size(self) -> int:
        """The content's length in bytes."""
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    def pieces(self) -> Iterator[bytes]:
        """Gives the content, from the disk a piece at a time."""
        if isinstance(self.content, bytes):
            yield self.content
            return
        with self.content.open("rb") as file:
            yield from iter(partial(file.read, 1 << 24), b"")


Tables = Mapping[str, TableFile]


def bundle(data: bytes, tables: Tables) -> Iterator[bytes]:
    """Gives the stored file in pieces. With no further table, it is the file as it came."""
    files = list(dict.fromkeys(tables[name] for name in sorted(tables)))  # sheets share their file
    if files:
        listing = {
            "size": len(data),
            "files": [[file.file_name, file.size] for file in files],
            "tables": {name: files.index(tables[name]) for name in sorted(tables)},
        }
        yield _START + json.dumps(listing).encode() + b"\n"
    yield data
    for file in files:
        yield from file.pieces()


def unbundled(stored: bytes) -> tuple[bytes, dict[str, TableFile]]:
    """Undoes `bundle`: gives the file of patients, and each further table by name."""
    if not stored.startswith(_START):
        return stored, {}
    with refusing("The stored tables are damaged. Upload them again."):
        start = stored.index(b"\n", len(_START)) + 1
        listing = json.loads(stored[len(_START) : start])
        at = start + listing["size"]
        data = stored[start:at]
        files = []
        for name, size in listing["files"]:
            files.append(TableFile(name, stored[at : at + size]))
            at += size
        return data, {name: files[index] for name, index in listing["tables"].items()}
