"""How much room text takes, in points.

Text is measured in DejaVu Sans, which Matplotlib ships. Verdana is as wide and Arial is narrower,
so what fits here fits in those.
"""

import re
import threading
from functools import cache, lru_cache
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font, LoadFlags

FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MEASURING = threading.Lock()  # a font holds one glyph at a time


@cache
def _font(bold: bool) -> FT2Font:
    font = FT2Font(str(FONTS / f"DejaVuSans{'-Bold' if bold else ''}.ttf"))
    font.set_size(100, 72)
    return font


@cache
def advance(character: str, bold: bool = False) -> float | None:
    """A character's width in ems, or None if the font lacks it."""
    with _MEASURING:
        font, code = _font(bold), ord(character)
        if not font.get_char_index(code):
            return None
        return font.load_char(code, LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


@lru_cache(maxsize=4096)
def width_of(text: str, size: float, bold: bool = False) -> float:
    """The width of text on one line.

    >>> round(width_of("100", 10), 1)
    19.1
    """
    advances = (advance(character, bold) for character in text)
    return size * sum(1.0 if each is None else each for each in advances)


def _pieces(word: str, room: float, size: float, bold: bool = False) -> list[str]:
    """Cuts a word that is wider than `room`."""
    if width_of(word, size, bold) <= room:
        return [word]
    cut, used = [""], 0.0
    for character in word:
        width = width_of(character, size, bold)
        if cut[-1] and used + width > room:
            cut.append("")
            used = 0.0
        cut[-1] += character
        used += width
    return cut


def lines_of(text: str, room: float, size: float, bold: bool = False) -> list[str]:
    """Wraps text. Each line keeps the space that ends it, so that the lines join up to the text.

    >>> lines_of("one two three", 45, 10)
    ['one two ', 'three']
    """
    lines, used = [""], 0.0
    for word, space in re.findall(r"([^ \n]*)( *\n?)", text):
        for piece in _pieces(word, room, size, bold) if word else ():
            width = width_of(piece, size, bold)
            if lines[-1] and used + width > room:
                lines.append("")
                used = 0.0
            lines[-1] += piece
            used += width
        lines[-1] += space
        used += width_of(space, size, bold)
        if space.endswith("\n"):
            lines.append("")
            used = 0.0
    return lines


def xml_safe(text: str) -> str:
    """Puts a space for each character that XML forbids."""
    return _NOT_IN_XML.sub(" ", text)
