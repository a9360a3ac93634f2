"""The heading of a pasted table, and which of its columns holds the model's numbers."""

import re
from dataclasses import dataclass, replace

from riskcore.errors import InputError
from riskcore.models.published.table_notes import check_no_scaling
from riskcore.models.published.table_rows import MARKS, RAISED, REFERENCE, Row, Scale, is_value
from riskcore.text import quoted

STEP = re.compile(r"(?i)(units?|increments?|per|change)( of \w+)?$")
_CRUDE = r"(?i:crude|(?:un|non)-?adj\w*|(?:uni|bi)-?varia\w+)"
_ADJUSTED = r"(?i:(?<!non-)\badj(?:usted|\.|\b)|multi-?varia\w+)"
_MODEL = (
    rf"(?:\w+-)?(?:(?i:multivaria\w+[ -]adjusted)|{_CRUDE}|{_ADJUSTED})"
    r"(?i: analysis| model| regression)*"
)
_RATIO = (
    r"\b(?:(?:[aAcCuUsS]|cs|[aA]dj)?[OHR]R(?:[_.-]?(?i:adj\w*|crude))?|IRR"
    r"|(?i:(?:odds|haz(?:ard|\.)?|risk) ratios?|odds|hazard|ratio))\b"
)
_EXP = r"(?i:exp ?\((?:coef|b|β|beta|estimate)\))"
_LOG = rf"(?i:\b(?:log|ln))[ (-]*(?:{_RATIO})\)?"
_COEFFICIENT = r"(?i:\b(?:coef\w*|beta|β|b|estimate|points?)\b)"
_SPAN = (
    r"(?i:[(\[]?95 ?% ?(?:C\.? ?I\b\.?|conf\S* ?(?:interval|limits)?)(?: ?for \S+)?[)\]]?"
    r"|\b(?:lower|upper)(?: \.95)?|\b(?:2|97)\.5 ?%|\bCI\b|\bconf\.(?:low|high)"
    r"|\[0\.025|0\.975\])"
)
_OTHER = (
    r"(?i:exp\(-coef\)|(?:robust )?\b(?:se\(coef\)|s\.?e\b\.?|(?:std\.?|standard) ?err\w*)|pr\(\S+\)"
    r"|\bp>\S+|\b[zpt](?:[ .-]?value)?\b(?:, adjusted)?|\bwald(?: z)?\b|\bdf\b|\bsig\b|\bstatistic\b|\bn\b"
    r"|\bevents\b|\bmean\b|\bmedian\b)"
)
_HEADS = re.compile(
    rf"(?P<span>{_SPAN})|(?P<other>{_OTHER})|(?P<ratios>(?:{_MODEL} )?(?:{_EXP}|{_RATIO}))"
    rf"|(?P<coefficients>(?:{_MODEL} )?(?:{_LOG}|{_COEFFICIENT}))|(?P<either>{_MODEL})"
)
_OF_TERMS = re.compile(
    r"(?i)(term|variable|predictor|characteristic|(risk )?factor|covariate|parameter|item)s?\b"
)
_EFFECTS = ("ratios", "coefficients", "either")


@dataclass(frozen=True)
class Heading:
    """The names of a table's columns, each with what it holds.

    That is a scale, `either` scale (as under "Adjusted"), a `span`, `other` numbers, or nothing known.
    """

    names: tuple[str, ...]
    kinds: tuple[str, ...]
    is_parted: bool

    @classmethod
    def of(cls, row: Row, is_late: bool) -> "Heading | None":
        """None if the line may be a term, or a column over its levels. Below terms, it must name a scale."""
        mark = rf"{MARKS}|{RAISED}|(?:(?<=[OH]R)|(?<=CI))[1-9a-d]\b"
        cells = [re.sub(mark, "", cell) for cell in row.cells[row.has_bar :]]
        text = re.sub(r"(?i)\(?\bn ?= ?[\d,]+\)?", "", " ".join(cells)).strip()
        found = list(_HEADS.finditer(re.sub(r"\((SE|%)\)", "", text)))
        bare = re.sub(r"(?i)\b(model|step) \d|95 ?%", "", _HEADS.sub("", text))
        has_words = row.is_parted and any(x and not is_value(x) for x in cells[1:])
        is_whole = len(found) > 1 or has_words or not re.search(r"\w", bare)
        if not (_OF_TERMS.match(text) or (found and is_whole)):
            return None
        is_term = any(re.fullmatch(rf"\d+|(1 )?\W?{REFERENCE}\W?", cell) for cell in cells[1:])
        if is_term or re.search(r"\d[.,·]\d", bare):
            return None
        if row.is_parted:
            kinds = list(map(_kind, cells))
            if kinds[0] == "either" and "either" not in kinds[1:]:
                kinds[0] = ""  # it is said of the whole table
            heading = cls(tuple(cells), tuple(kinds), True)
        else:
            heading = cls(tuple(x[0] for x in found), tuple(str(x.lastgroup) for x in found), False)
        has_scale = not {"ratios", "coefficients"}.isdisjoint(heading.kinds)
        has_digit = re.search(r"(?<!\w)\d", bare)
        if (is_late and not has_scale) or (has_digit and not (row.is_parted and has_scale)):
            return None
        check_no_scaling(" ".join(cell for cell in cells if not STEP.match(cell)))
        return None if has_digit else heading

    @property
    def effects(self) -> list[int]:
        """The places of the columns of ratios or coefficients."""
        return [at for at, kind in enumerate(self.kinds) if kind in _EFFECTS]

    def below(self, upper: "Heading", scale: Scale) -> "Heading":
        """Takes "Univariable" and "Multivariable" from the line above, where each has one column."""
        models = [upper.names[at] for at in upper.effects if upper.kinds[at] == "either"]
        own = [at for at in self.effects if self.kinds[at] == scale]
        if len(models) < 2 or len(models) != len(own):
            return self
        over = dict(zip(own, models, strict=True))
        names = (f"{over.get(at, '')} {name}".strip() for at, name in enumerate(self.names))
        return replace(self, names=tuple(names))

    def place_of(self, scale: Scale) -> int | None:
        """Finds the one column on this scale, or the plainly adjusted one. None if none has a scale."""
        if not self.effects:
            return None
        named = {self.kinds[at] for at in self.effects} - {"either"}
        own = [at for at in self.effects if self.kinds[at] in (scale, "either")]
        adjusted = [at for at in own if self.is_adjusted(at)]
        spans = re.findall(r"s+", "".join(kind[:1] or "-" for kind in self.kinds))
        if len(spans) <= len(self.effects) and (scale in named or not named):
            if len(own) == 1 and (adjusted or len(self.effects) <= 2):
                return own[0]
            rest = [at for at in own if at not in adjusted]
            is_plain = len(adjusted) == 1 and all(self._is_crude(at, adjusted[0]) for at in rest)
            if is_plain and (self.kinds[adjusted[0]] == scale or len(named) < 2):
                return adjusted[0]
        raise InputError(
            f"The headings {quoted(each[:30] for each in self.names[:8] if each)} do not show one column "
            f"of {scale}. Choose what the numbers are, or paste only the terms and that column."
        )

    def is_adjusted(self, at: int) -> bool:
        """Whether a column is headed as adjusted, and not just for age or the like."""
        name = self.names[at]
        is_partly = re.search(r"(?i)\b(age|sex|minimally|partly|partially|for)\b", name)
        says_so = re.search(rf"{_ADJUSTED}|\b[aA](dj)?[OHR]R\b|[OHR]R[_.-]?(?i:adj)", name)
        return bool(says_so and not is_partly and not re.search(_CRUDE, name))

    def _is_crude(self, at: int, adjusted: int) -> bool:
        """Whether it says so, or is a bare "OR" before the adjusted one."""
        name = self.names[at]
        is_bare = not re.search(r"\w", _HEADS.sub("", name)) and not re.search(_ADJUSTED, name)
        return bool(re.search(rf"{_CRUDE}|\b[cCuU][OH]R\b", name)) or (is_bare and at < adjusted)


def _kind(name: str) -> str:
    kinds = [str(x.lastgroup) for x in _HEADS.finditer(re.sub(r"(?i)\bn ?=", "", name))]
    if kinds[:1] == ["either"] and kinds[1:2] not in ([], ["span"]):
        return kinds[1]  # as in "Adjusted p"
    if kinds[:1] in ([], ["span"]) and re.search(r"(?i:^(final|full|model \w))|^\w+[OH]R\b", name):
        return "either"
    return kinds[0] if kinds else ""
