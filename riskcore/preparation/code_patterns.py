"""Finding the codes that a pattern such as I50* stands for, and refusing to guess between systems."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from riskcore.errors import InputError
from riskcore.preparation.code_systems import (
    EITHER,
    ICD,
    ICD_9,
    ICD_10,
    KNOWN,
    PROCEDURES,
    READ,
    Code,
    plain_code,
    system_named,
    system_of_shape,
)
from riskcore.text import quoted

_NUMBER = re.compile(r"\d+(\.\d+)?")
_A_CODE = re.compile(r"\S*\d|\S{1,2}$|X")
_A_NAME = re.compile(r"(?i)i?\d+ ")  # “I10 Hypertension” and “10 mL” do not start with a system
_IN_BOTH = re.compile(r"E[089]?|E(0[0-3]|8\d|90)|V\d{0,2}")  # how codes of both versions begin


@dataclass(frozen=True)
class Pattern:
    stem: str
    is_prefix: bool
    system: str = ""  # "" takes any
    loose: bool = False  # ignores every dot and capital, as format 2 did

    @classmethod
    def of(cls, text: str, systems: Collection[str] = ()) -> "Pattern":
        """Reads “I50*”, or “ICD-9 V45*”. The table may have `systems` besides those that are known."""
        stem, is_prefix = text.strip().rstrip("*"), text.strip().endswith("*")
        for gap in reversed(list(re.finditer(r"[ :/]+(?=\S)", stem))):
            system, code = system_named(stem[: gap.start()]), stem[gap.end() :]
            if system in (*KNOWN, *systems) and _A_CODE.match(code) and not _A_NAME.match(stem):
                return cls(code, is_prefix, system)
        return cls(stem, is_prefix)

    def __str__(self) -> str:
        return f"{self.system} {self.stem}{'*' * self.is_prefix}".strip()

    @property
    def shape(self) -> str:
        """The system that its own letters show."""
        if self.is_prefix and _IN_BOTH.fullmatch(self.stem.upper()):
            return EITHER
        return PROCEDURES if re.fullmatch(r"\d\d\.", self.stem) else system_of_shape(self.stem)

    def fits(self, code: Code) -> bool:
        """Whether the letters agree, whatever the system. A dot counts where both have one."""
        own = Code(self.stem, code.system)
        stem, plain = (plain_code(c.text) if self.loose else c.plain for c in (own, code))
        stem += " " * self.stem.endswith(" ")  # a name that was cut after a word
        if not (plain.startswith(stem) if self.is_prefix else plain == stem):
            return False
        return len({own.dot, code.dot} - {-1}) < 2 or code.system == READ


class CodeIndex:
    """The different codes of one table."""

    def __init__(self, table: str, codes: Sequence[Code], learnt: Collection[str]) -> None:
        """`learnt` has the systems of the table that a model was trained on."""
        self._table = table
        self._learnt = learnt
        self.codes = codes
        self.systems = {code.system for code in codes} - {"", EITHER}
        self.systems |= set(ICD) if any(code.system == EITHER for code in codes) else set()
        self._sorted = sorted((plain_code(c.text), at) for at, c in enumerate(codes))
        numbers = [code for code in codes if _NUMBER.fullmatch(code.text)]
        keeps_zeros = any(re.search(r"^0|\..*0$", code.text) for code in numbers)
        dotted = {code.system for code in numbers if "." in code.text}
        # A spreadsheet also writes text without the zeros, which leaves 38.9 among the diagnoses.
        stripped = not keeps_zeros and dotted >= {ICD_9, PROCEDURES}
        self._stripped = [code for code in numbers if code.numeric or stripped]

    def fitting(self, pattern: Pattern) -> list[int]:
        """The places of the codes whose letters fit."""
        stem = plain_code(pattern.stem)
        rest = range(bisect_left(self._sorted, (stem, 0)), len(self._sorted))
        near = takewhile(lambda at: self._sorted[at][0].startswith(stem), rest)
        places = (self._sorted[at][1] for at in near)
        return [at for at in places if pattern.fits(self.codes[at])]

    def members(self, pattern: Pattern) -> list[int]:
        """The places of the codes that a pattern stands for, once its system is settled."""
        self._check_zeros(pattern)
        fitting = self.fitting(pattern)
        for code in (self.codes[at] for at in fitting):
            if code.system == EITHER:
                raise self._refusal(
                    f"“{code.text}” could be a code of ICD-9 or of ICD-10, and the table has both. "
                    "Choose the column that has each code's version as the coding system (“system”), "
                    "or add such a column."
                )
            is_new = bool(self._learnt) and code.system not in self._learnt
            if not is_new or self.takes(pattern, code):
                continue
            if (pattern.system, self.systems) == (ICD_9, {PROCEDURES}):
                raise self._refusal(
                    f"“{code.text}” is written as a procedure, and no code in training was. Write "
                    "the codes as training's table did, or leave out the procedures."
                )
            if code.stated and code.system not in KNOWN:
                raise self._refusal(
                    f"“{code.text}” is of the system “{code.system}”, which training did not have. "
                    f"Name the systems as training's table did: {quoted(self._learnt)}."
                )
        return [at for at in fitting if self.takes(pattern, self.codes[at])]

    def takes(self, pattern: Pattern, code: Code) -> bool:
        """Whether a code that fits is of the pattern's system."""
        if not (pattern.system and code.system) or code.system in (pattern.system, EITHER):
            return True
        if (pattern.system, code.system) == (ICD_9, PROCEDURES):
            return pattern.shape == PROCEDURES
        if (pattern.system, code.system) == (PROCEDURES, ICD_9):  # which undotted ones pass for
            return PROCEDURES not in self.systems and code.dot < 0
        return pattern.system not in (*ICD, PROCEDURES) and not code.stated

    def settled(self, pattern: Pattern) -> Pattern:
        """Gives a pattern the system that it must mean in this table, if anything shows that."""
        if pattern.system:
            return pattern
        codes = [self.codes[at] for at in self.fitting(pattern)]
        found = {code.system for code in codes} - {"", EITHER}
        versions = self.systems.intersection(ICD)
        if pattern.shape == EITHER and versions and found <= versions:
            is_category = re.fullmatch(r"E\d\d", pattern.stem.upper())  # which ICD-9 has none of
            if is_category and (ICD_10 in versions or not found):
                found = {ICD_10}
            elif is_category or (found and len(versions) > 1 and len(pattern.stem) <= len("V45")):
                found = set(ICD)
            elif len(versions) == 1:
                found = versions
        elif re.fullmatch(r"\d{3}", pattern.stem) and self._has_dotted_diagnoses(found):
            found = {ICD_9}
        if len(found) > 1:
            ways = " or ".join(f"“{replace(pattern, system=each)}”" for each in sorted(found))
            raise self._refusal(
                f"“{pattern}” could mean codes of more than one coding system, such as "
                f"“{codes[0].text}”. Say which in its group: {ways}."
            )
        return replace(pattern, system=min(found, default=""))

    def _has_dotted_diagnoses(self, found: set[str]) -> bool:
        """Whether dots show that 250* is not meant for the procedure 25.00."""
        dotted = {code.system for code in self.codes if "." in code.text}
        return found <= {ICD_9, PROCEDURES} and (dotted >= {ICD_9, PROCEDURES})

    def _check_zeros(self, pattern: Pattern) -> None:
        if not (pattern.stem.startswith("0") or re.fullmatch(r"\d+\.\d*0", pattern.stem)):
            return
        for code in (code for code in self._stripped if not pattern.fits(code)):
            if whole := next((t for t in _with_zeros(code.text) if pattern.fits(Code(t))), None):
                raise self._refusal(
                    f"the codes were saved as numbers, which lose zeros: “{code.text}” may have been "
                    f"“{whole}”. Export the table again with its codes as text."
                )

    def _refusal(self, problem: str) -> InputError:
        return InputError(f"In the table “{self._table}”, {problem}")


def _with_zeros(number: str) -> Iterator[str]:
    """The codes that become this number."""
    whole, _, decimals = number.partition(".")
    endings = [number[len(whole) :], f".{decimals:0<1}", f".{decimals:0<2}"]
    for start in ("", "0", "00"):
        if len(start + whole) <= 3 or not decimals:
            yield from (start + whole + ending for ending in endings)
