"""Giving each table and figure its number, and saying which patients and horizon it is about."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from riskcore.report.blocks import Block, Listing
from riskcore.report.charts.chart import Chart
from riskcore.report.grid import Grid


@dataclass
class Numbering:
    """Blocks must pass through in the order in which they are printed."""

    prefix: str = ""  # an appendix's letter
    _counts: Counter[str] = field(default_factory=Counter)

    def __call__(self, scope: str, blocks: Iterable[Block]) -> list[Block]:
        return [self._numbered(scope, block) for block in blocks]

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


def cite(blocks: Iterable[Block]) -> str:
    """Names numbered blocks in brackets, for the end of a sentence."""
    names = [b.title.partition(".")[0] for b in blocks if isinstance(b, Listing | Chart | Grid)]
    parts = []
    for kind in dict.fromkeys(name.split()[0] for name in names):
        first, *rest = (name.split()[1] for name in names if name.startswith(kind))
        joint = " and " if len(rest) == 1 else " to "
        parts.append(f"{kind}s {first}{joint}{rest[-1]}" if rest else f"{kind} {first}")
    return f" ({', '.join(parts)})" if parts else ""
