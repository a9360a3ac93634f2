"""Which system a code belongs to: by what its table says, and else by how it is written."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from riskcore.sources.normalisation import key

ICD_9, ICD_10, PROCEDURES, READ = "ICD-9", "ICD-10", "ICD-9-PCS", "Read"
ICD = (ICD_9, ICD_10)
EITHER = "ICD-9 or ICD-10"
ICD_NAME = r"(?i:icd[-_ ]?(?:0?9|10)(?:[-_ ]?(?:cm|pcs|proc|am|gm|ca))?)"

_NAMES = {
    PROCEDURES: r"icd0?9(cm)?(pcs|proc.*|px|sg|vol3)",
    "ICD-10-PCS": r"icd10(pcs|proc.*|px)",
    ICD_9: r"(.*icd|i)?0?9(cm)?(dx|diag.*)?",
    ICD_10: r"(.*icd|i)?10(cm|am|gm|ca|who)?(dx|diag.*)?|icd10.*|0",
    READ: r"read(v?[23]|codes?)?|ctv3",
}
KNOWN = tuple(_NAMES)
# ICD-9's letters are E, for E000 to E030 and E800 to E999, and V. The first shape that fits counts.
_SHAPES = {
    r"(\d)\1{2,}": "",  # a placeholder
    r"[A-Z]\d\d[A-W][A-Z](\d\d)?": "",  # a drug's ATC code
    r"\d\d\.\d{1,2}": PROCEDURES,
    r"\d{3}(\.?\d{1,2}|\.)?|E\d{3}\.\d?|E9[1-9]\d*": ICD_9,
    r"E(0[0-3]|8\d|90)\d{1,2}|V\d\d\.?\d{0,2}": EITHER,
    r"[A-Z]\d[\dA-Z](\.?[\dA-Z]{0,4})": ICD_10,
}
_AMOUNT = re.compile(r"(?i)(?<=[\W_])\d+\.\d|\d\.\d+ ?(?:%|(?:mg|mcg|ml|g)\b)")  # 2.5 mg is not 25
_READ_SHAPE = re.compile(r"(?=.{5}$|.{5}\d\d$)[\dA-Za-z]+\.*(\d\d)?")
# Padding, or small letters that cannot be a slip in a code of ICD-10 or a name.
_ONLY_READ = re.compile(
    r"\.(\d\d)?$|^[A-Z]\d\d[\dX][yz]|^(?![A-Z]\d\d[\dXx])[A-Z](?=.*\d).*[a-z]|^X.*[a-z][A-Z]"
)
_PLAINLY_SYSTEMS = re.compile(
    r"icd(code)?(version|ver|revision|rev|flag|indicator)|(cod(e|ing)|icd)(system|scheme|set)"
    r"|vocabulary(id)?$|terminology$"
)
_PERHAPS_SYSTEMS = re.compile(r"version|ver$|revision|system|type|vocab|scheme|format|icd")


def plain_code(text: str) -> str:
    """Folds a code, so that i50.9 is I509."""
    return _undotted(text.replace("·", "."))


def _undotted(text: str) -> str:
    return re.sub(r"(?<=\w)\.+|(?<=\d)[*†!]$", "", key(text)).upper()


def system_named(name: str) -> str:
    """Gives a system one name.

    >>> system_named("09"), system_named("ICD10CM"), system_named("snomed")
    ('ICD-9', 'ICD-10', 'SNOMED')
    """
    letters = re.sub(r"\.0$|[\W_]", "", key(name))
    return next((own for own, form in _NAMES.items() if re.fullmatch(form, letters)), name.upper())


def system_of_shape(text: str) -> str:
    """Gives the system that a code of ICD would be of, going by its first word, and "" for any other."""
    word, _, rest = text.upper().partition(" ")
    if rest and not re.match(r"[A-Z]|\d{3}\.", word):  # 250 mL of saline
        return ""
    word = word.rstrip("*†!+:")
    return next((system for shape, system in _SHAPES.items() if re.fullmatch(shape, word)), "")


def may_name_systems(heading: str) -> bool:
    """Whether a column's name suggests that it has each code's system."""
    letters = re.sub(r"[\W_]", "", heading.casefold())
    return bool(_PLAINLY_SYSTEMS.search(letters) or _PERHAPS_SYSTEMS.search(letters))


def names_systems(heading: str, cells: Iterable[str]) -> bool:
    """Whether a column plainly has each code's system, as icd_version with 9 and 10 has."""
    cells = set(cells) - {""}
    if _PLAINLY_SYSTEMS.search(re.sub(r"[\W_]", "", heading.casefold())):
        return bool(cells)
    known = [cell for cell in cells if system_named(cell) in KNOWN]
    spelt_out = any(re.search("(?i)icd", cell) for cell in known)
    numbered = bool(known) and not any(cell.isdigit() for cell in cells.difference(known))
    return may_name_systems(heading) and (spelt_out or numbered) and len(cells) <= len(known) + 4


@dataclass(frozen=True)
class Code:
    """A code or a name, as a table has it."""

    text: str
    system: str = ""  # "" if nothing shows it
    stated: bool = False  # whether the table or the settings say its system
    numeric: bool = False  # whether the file stores it as a number

    @classmethod
    def of(cls, text: str, system: str, numeric: bool) -> "Code":
        """`system` is what the table says, if anything."""
        if named := re.fullmatch(rf"({ICD_NAME})[ :/]+(.+)", text):
            system, text = system_named(named[1]), named[2]
        text = re.sub(r"^(\d{4,})\.0$", r"\1", text)  # a whole number in a column with gaps
        if not (re.match(r"\S*\d", text) or (system == READ and _READ_SHAPE.fullmatch(text))):
            return cls(text)  # a name means the same in any system
        shape = system_of_shape(text)
        if (system, shape) == (ICD_9, PROCEDURES):
            return cls(text, PROCEDURES, False, numeric)
        return cls(text, system or shape, bool(system), numeric)

    @cached_property
    def plain(self) -> str:
        """Without the dots and capitals that do not matter in its system."""
        if self.system == READ:
            return self.text.rstrip(".")
        return _undotted(_AMOUNT.sub(lambda amount: amount[0].replace(".", "·"), self.text))

    @property
    def dot(self) -> int:
        """Where the dot of its first word is, or −1."""
        return self.text.partition(" ")[0].find(".")


def placed(codes: list[Code], learnt: Collection[str], paired: bool) -> list[Code]:
    """Settles by the table's other codes what a code's own shape leaves open.

    `learnt` has training's systems. `paired` says that cells give a diagnosis in both versions of ICD.
    """
    shaped = {code.text for code in codes if _READ_SHAPE.fullmatch(code.text)}
    mostly = len(shaped) > 0.7 * len({code.text for code in codes})
    if mostly and (READ in learnt or any(map(_ONLY_READ.search, shaped))):
        codes = [c if c.stated or c.text not in shaped else replace(c, system=READ) for c in codes]
    versions = {code.system for code in codes}.intersection(ICD)
    before = set(learnt).intersection(ICD)
    versions = before if len(before) > 1 else versions or before

    def version(code: Code) -> str:
        if len(versions) < 2:
            return min(versions, default="")
        # Where both are in use ICD-10 is mostly ICD-10-CM, whose V codes have seven characters.
        is_short = code.plain[0] == "V" and (paired or len(code.plain) == len("V4581"))
        return ICD_9 if is_short else EITHER

    return [replace(c, system=version(c)) if c.system == EITHER else c for c in codes]
