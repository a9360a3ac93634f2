"""The lines of a pasted table that are no terms: rules, titles, notes and figures about the fit."""

import re
from collections.abc import Sequence

from riskcore.errors import InputError
from riskcore.models.published.pasting import NUMBER
from riskcore.models.published.table_rows import MARKS, P_VALUE, RAISED, Row
from riskcore.sources.normalisation import tidy

_CALL = re.compile(r"\w+\(formula ?=")
_TITLE = re.compile(
    r"(?i)(supplementary )?e?table ([a-z]?\d|[ivx]+\b)|variables in the equation"
    r"|(coefficients|call|deviance residuals):$"
    r"|(logistic|cox) regression\b|\. \w+ |analysis of maximum likelihood"
)
_NOTE = re.compile(
    r"(?i:notes?|abbreviations?) ?[:.]|\(Dispersion|(a?[OH]R|CI|SE) ?(?:[,:=]| indicates) ?[A-Za-z]"
)
_SIGN = re.compile(rf"({MARKS}|{RAISED}|\^[a-h])\s*|([a-h])\.? (?=[A-Z])|(\d) ?(?=[OH]R ?=|CI ?=)")
_PLAIN = re.compile(
    rf"(?i)\W*({P_VALUE}\b|(indicates |denotes )?(a )?(statistical(ly)? )?significan|p.values?\b"
    r"|(\w+ ){0,4}(adjust|controll)(ed|ing|ment)\b|variable\(s\) entered|ref(erence)?\b"
    r"|(?-i:[aA]?[OH]R|CI|SE) ?[,:=]|(wald|likelihood.ratio) test|per (1.|one.)?unit( increase)?\.?$)"
)
_SCALING = re.compile(
    r"(?i)\b(per|each|every|sds?|standard deviations?|iqr|interquartile|standardi[sz]\w+|z.scores?"
    r"|(in|de)cre(ase|ment)s?|rise|\w*transform\w*|ln|log(2|10|e|ged|arithm\w*)?|doubl\w+|\w*fold"
    r"|(re)?scaled|cent(e?red|e?ring)|squared?|divided|multiplied|\d+.units?)\b"
)
_HARMLESS = re.compile(
    r"(?i)\b(per|each|(for )?an?) (1.|one.)?unit( increase)?|each (other|variable|of)|(log|ln)[ (-]*(odds|[oh]r\b"
    r"|hazard|rank|likelihood)|(mean|median)\W+(sd|iqr)|sd\W+standard deviation|iqr\W+interquartile"
    r"|chi.squared?|fold cross"
)
_COUNT = (
    r"(n|(number|no\.|num\.) ?(of )?(obs\w*\.?|events|subjects|patients|failures)|observations|time at risk)"
    r"[ :=]*(\d{2,}|\d{1,3}(,\d{3})+)($|,? [a-z][^=]*=| \(\d+ obs)"
)
_OF_THE_FIT = re.compile(
    rf"(?i){_COUNT}|signif\. codes|number of fisher|\(\d+ observations? deleted|iteration \d+:"
    r"|min 1q median|(lr|wald) chi2\(|prob > chi2|hosmer.lemeshow|p(.value)? (for )?trend"
    r"|((null|residual) deviance|(-2 )?log.(pseudo)?likelihood|(likelihood ratio|wald|score \(logrank\)) test)"
    rf"[ :=]*{NUMBER}|[ab]ic[ :=]*\d\d"
    r"|(concordance|auc|c.statistic|c.index|r²|(pseudo|nagelkerke).r[2²]|r2 tjur)[ :=]*0?[.,·]\d"
)


def no_term(texts: Sequence[str], at: int) -> str:
    """Says what a line is if it is plainly no term. Refuses one that may change what the terms mean."""
    text = tidy(texts[at])
    if not re.search(r"\w", text):
        return "a rule"
    if _is_in_call(texts[: at + 1]):
        return "the command"
    if _OF_THE_FIT.match(text) or (at and tidy(texts[at - 1]).startswith("Min 1Q")):
        return "a figure about the fit"
    row = Row.of(texts[at])
    words = re.sub(rf"^(?i:\w* ?table) \S+|{P_VALUE}|(?i:significant at)[^;]*", "", text)
    has_number = any(re.match(NUMBER, cell) for cell in row.cells[1:])
    if re.search(r"\d[.,·]\d+(?!\d*\))", words) and has_number:
        return ""
    if _TITLE.match(text):
        check_no_scaling(text)
        return "a title"
    notes = _footnotes(text)
    is_plain = all(_PLAIN.match(note) for note in notes.values())
    if not (notes or _NOTE.match(text)) or (has_number and not (notes and is_plain)):
        return ""
    check_no_scaling(text)
    if not is_plain:
        raise InputError(
            "This footnote may change what a term means. Write any step or transform into the term, "
            "as in age per 10 years or ln(urea). Then delete the footnote and its mark."
        )
    return "a note"


def check_no_scaling(text: str) -> None:
    """Refuses a step or a transform that stands apart from its terms."""
    if found := _SCALING.search(_HARMLESS.sub("", text)):
        raise InputError(
            f"With “{found[0]}”, it seems to say what the numbers are per, or how a term is "
            "transformed. Delete that here, and write it with each term, as in age per 10 years or ln(urea)."
        )


def check_marks(name: str, marks: str, texts: Sequence[str]) -> None:
    """Refuses a mark on a term's name, unless its footnote is there and is about something harmless."""
    notes = {sign: note for text in texts for sign, note in _footnotes(tidy(text)).items()}
    signs = [marks] if _plain_sign(marks) in notes else marks
    if not all(_PLAIN.match(notes.get(_plain_sign(sign), "")) for sign in signs):
        raise InputError(
            f"The footnote to “{name[:40]}” may give a step or a transform. Write any into the term, "
            "as in age per 10 years or ln(urea), and delete the mark."
        )


def _plain_sign(sign: str) -> str:
    return sign.translate(str.maketrans("∗ᵃᵇᶜᵈᵉᶠᵍ", "*abcdefg", "^"))


def _footnotes(text: str) -> dict[str, str]:
    """The footnotes on a line of notes, by their marks."""
    if not (_SIGN.match(text) or _NOTE.match(text)):
        return {}
    pieces = re.split(rf"(?<=[ ;,.])(?={MARKS})", text)
    signs = filter(None, map(_SIGN.match, pieces))
    return {_plain_sign(x[x.lastindex or 0]): x.string[x.end() :] for x in signs}


def _is_in_call(texts: Sequence[str]) -> bool:
    """Whether the last line belongs to R's call, which goes on until its brackets close."""
    open_brackets, is_in = 0, False
    for text in texts:
        is_in = bool(_CALL.match(text) or (open_brackets > 0 and text[0].isspace() and "=" in text))
        is_in = is_in or (open_brackets > 0 and text.rstrip().endswith(("+", ",")))
        open_brackets = open_brackets + text.count("(") - text.count(")") if is_in else 0
    return is_in
