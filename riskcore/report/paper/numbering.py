"""Giving each table and figure its number, and saying which patients and horizon it is about."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from riskcore.report.blocks import Block, Heading, Listing
from riskcore.report.charts.chart import Chart
from riskcore.report.grid import Grid


@dataclass
class Numbering:
    """Blocks must pass through in the order in which they are printed."""

    prefix: str = ""  # an appendix's letter
    earlier: frozenset[Hashable] = frozenset()  # what the parts before this one show
    _shown: set[Hashable] = field(default_factory=set)
    _counts: Counter[str] = field(default_factory=Counter)

    def __call__(self, scope: str, blocks: Iterable[Block]) -> list[Block]:
        blocks = list(blocks)
        self._shown.update(map(content_of, blocks))
        return [self._numbered(scope, block) for block in blocks]

    def unless_shown(self, scope: str, blocks: Iterable[Block]) -> list[Block]:
        """Leaves out what an earlier part already shows, and any heading that is then idle."""
        new = [b for b in blocks if isinstance(b, Heading) or content_of(b) not in self.earlier]
        pairs = pairwise([*new, Heading("")])
        return self(scope, (a for a, b in pairs if {type(a), type(b)} != {Heading}))

    def has_shown(self, block: Block) -> bool:
        return content_of(block) in self._shown | self.earlier

    def next_part(self, prefix: str) -> "Numbering":
        """Counts from 1 again, and remembers what has been shown."""
        return Numbering(prefix, self.earlier | self._shown)

    def _numbered(self, scope: str, block: Block) -> Block:
        match block:
            case Listing():
                note = f"{scope} {block.note}".strip()
                return replace(block, title=self._next("Table", block), note=note)
            case Chart():
                caption = f"{scope} {block.caption}".strip()
                return replace(block, title=self._next("Figure", block), caption=caption)
            case Grid():
                notes = [scope, *block.notes]
                return replace(block, title=self._next("Figure", block), notes=notes)
        return block

    def _next(self, kind: str, block: Listing | Chart | Grid) -> str:
        self._counts[kind] += 1
        return f"{kind} {self.prefix}{self._counts[kind]}. {block.title}"


def content_of(block: Block) -> Hashable:
    """What a reader would know again in a table or a figure, whatever its title and its size."""
    match block:
        case Listing():
            return repr((list(block.columns), block.texts))
        case Chart():
            points = (np.array([each.x, each.y], float).tobytes() for each in block.series)
            return block.x.title, block.y.title, block.y.labels, repr(block.boxes), *points
        case Grid():
            return repr(block.lines)
    return repr(block)


def cite(blocks: Iterable[Block]) -> str:
    """Names numbered blocks in brackets, for the end of a sentence."""
    names = [b.title.partition(".")[0] for b in blocks if isinstance(b, Listing | Chart | Grid)]
    parts = []
    for kind in dict.fromkeys(name.split()[0] for name in names):
        first, *rest = (name.split()[1] for name in names if name.startswith(kind))
        joint = " and " if len(rest) == 1 else " to "
        parts.append(f"{kind}s {first}{joint}{rest[-1]}" if rest else f"{kind} {first}")
    return f" ({', '.join(parts)})" if parts else ""
