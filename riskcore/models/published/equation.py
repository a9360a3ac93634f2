"""An equation as papers and our own pages print it, with whatever stands before and after the score."""

import re

from riskcore.errors import InputError
from riskcore.models.published.definition import Kind
from riskcore.preparation.formula import outside_quotes, parse
from riskcore.sources.normalisation import name_key, tidy

# How our own pages say that a score becomes a risk, before it and after it.
_TO_RISK: dict[Kind, str] = {
    "logistic": r"(?s)^.*Risk = 1 ÷ \(1 \+ exp\(−s\)\), where s is:"
    r"|\s(?i:risk|p) ?= ?1 ?/ ?\(1 ?\+ ?exp\([-−]\w+\)\)\.?$",
    "cox": r"(?s)^.*Risk = 1 − \(baseline survival\)\^exp\(s\), where s is:"
    r"|\srisk = 1 - S0 \^ exp\(score\)(, where S0 is the baseline survival at the horizon\.)?$",
    "points": r"(?s)^.*The table gives the risk for the total, which is:",
}
_LEFT = re.compile(r"([^=<>!≤≥≠:~]+?)\s*(?::?=(?!=)|<-|~|:)\s*")
# These are matched with no spaces, in small letters.
_LOG_ODDS = re.compile(r"(.*logit.*|(ln|loge?)[-(\[]*(odds.*|(.+)/\(?1[-−].+))")
_LOG_HAZARD = re.compile(r"(ln|log)[-(\[]*(hr|(relative)?hazard|h\(t).*")
_SCORE = re.compile(r"[\w'’-]*(score|index|predictor|points|total|sum)(\(\w+\))?|[gf]\(x\)|\w+")
_NO_SCORE = re.compile(
    r".*competing.*|(\w*(risk|probability|odds|hazard|ratio|survival)(of\w+)?|p|pr|prob|[ohr]r|s0|probit)"
)
_A_RISK = re.compile(r"(100[*×])?\(*(1(00)?[/÷]\(1\+(exp|e\^)|1[-−]([\d.]+\^|s0|exp\()|e\^).*")
_SCORE_ALONE = {
    "logistic": "Type only the log odds s, for which risk = 1 ÷ (1 + exp(−s)).",
    "cox": "Type only the score s, for which risk = 1 − S₀^exp(s), and give S₀ as the baseline survival.",
    "points": "Type only the sum of the points.",
}


def score_in(typed: str, kind: Kind) -> str:
    """Takes the score out of an equation, or refuses one that gives something else.

    >>> score_in("logit(p) = –1.5 + 0.05 * age", "logistic")
    '-1.5 + 0.05 * age'
    """
    text = re.sub(_TO_RISK[kind], "", typed.strip()).strip()
    text = outside_quotes(text, lambda part: part.replace("–", "-"))
    while (left := _LEFT.match(text)) and _is_left_side(left[1], text[left.end() :]):
        _check_left_side(left[1], kind)
        text = text[left.end() :]
    if other := re.search(r"(?i)\b(competing score|risk) ?= ?[^'\"]", text):
        raise InputError(
            f"“{other[1]} = …” follows the score, and a model of this kind cannot use it. "
            f"Check the kind. {_SCORE_ALONE[kind]}"
        )
    check_score(text, kind)
    return text


def check_score(equation: str, kind: Kind) -> None:
    """Refuses a comparison of sums, which gives 0 or 1, and a risk, which would be transformed again."""
    compact = name_key(equation)
    whole = None if _A_RISK.fullmatch(compact) else parse(equation)
    first = whole and (whole.parts[0] if whole.signs == ("/",) else whole)
    if whole is None or (first and first.word == "exp" and first.kind == "call"):
        raise InputError(f"That gives a risk or a ratio, and not the score. {_SCORE_ALONE[kind]}")
    is_bare = kind != "points" or (whole.start, whole.end) == (0, len(equation))
    has_sums = any(part.kind == "chain" for part in whole.parts)
    if whole.word == "comparison" and whole.kind == "chain" and is_bare and has_sums:
        raise InputError(
            f"As it stands, the whole equation is one comparison ({whole.signs[0]}), which gives 0 or 1. "
            "Leave out any name before it, and put each condition in brackets, as in 1.5 * (smoke = 'F')."
        )


def _is_left_side(left: str, right: str) -> bool:
    """Whether the sign names the result, and does not belong to a condition."""
    is_closed = left.count("(") == left.count(")") and left.count("[") == left.count("]")
    is_condition = re.match(r"""['"‘“]|-?[\d.]+\s*($|(?i:and|or)\b)""", right)
    is_sum = re.search(r"[+*×]", left) and not _LOG_ODDS.fullmatch(name_key(left))
    return is_closed and not (is_condition or is_sum)


def _check_left_side(left: str, kind: Kind) -> None:
    name = name_key(left)
    own: Kind | None = "logistic" if _LOG_ODDS.fullmatch(name) else None
    own = "cox" if _LOG_HAZARD.fullmatch(name) else own
    if own not in (None, kind):
        raise InputError(f"“{tidy(left)[:40]}” belongs to another kind of model. Check the kind.")
    is_named_score = re.search(r"(score|index)$", name) and "competing" not in name
    if not (own or is_named_score or (_SCORE.fullmatch(name) and not _NO_SCORE.fullmatch(name))):
        raise InputError(
            f"The equation gives “{tidy(left)[:40]}”, and not the score. {_SCORE_ALONE[kind]}"
        )
