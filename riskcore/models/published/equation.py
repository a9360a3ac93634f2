"""An equation as papers and our own pages print it, with whatever stands before and after the score."""

import re

from riskcore.errors import InputError
from riskcore.models.published.definition import Kind
from riskcore.models.published.pasting import with_hyphens
from riskcore.preparation.formula import FormulaNode, outside_quotes, parse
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
_OF_NO_EVENT = re.compile(r"^[-−]|^[^/]*1[-−]|surviv|alive|free|\((q\)|no[nt]?)|=0")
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
    text = outside_quotes(text, lambda part: with_hyphens(part).replace("–", "-"))
    while (left := _LEFT.match(text)) and _is_left_side(left[1], text[left.end() :]):
        _check_left_side(left[1], kind)
        text = text[left.end() :]
    if other := re.search(r"(?i)\b(competing score|risk) ?= ?[^'\"]", text):
        raise InputError(
            f"“{other[1]} = …” follows the score, and a model of this kind cannot use it. "
            f"Check the kind. {_SCORE_ALONE[kind]}"
        )
    check_score(text, kind)
    _check_conditions(text)
    return text


def check_score(equation: str, kind: Kind) -> None:
    """Refuses a comparison of sums, which gives 0 or 1, and a risk, which would be transformed again."""
    compact = name_key(equation)
    whole = None if _A_RISK.fullmatch(compact) else parse(equation)
    if whole is None or _is_exponential(whole):
        raise InputError(f"That gives a risk or a ratio, and not the score. {_SCORE_ALONE[kind]}")
    is_bare = kind != "points" or (whole.start, whole.end) == (0, len(equation))
    if (is_bare or whole.word != "comparison") and _is_condition_on_sums(whole):
        raise InputError(
            "As it stands, the whole equation is one comparison, which gives 0 or 1. Leave out any "
            "name before it, and put each condition in brackets, as in 1.5 * (grade = 2 or grade = 3)."
        )


def _varies(node: FormulaNode) -> bool:
    return any(each.kind == "name" for each in node.walk())


def _is_exponential(node: FormulaNode) -> bool:
    """Whether the inputs stand in an exponent, with at most a 1 added to it or a factor."""
    if node.kind == "call":
        return node.word == "exp" and _varies(node)
    if node.signs == ("^",) and _varies(node.parts[1]):
        return True
    if node.kind == "chain" and node.word == "sum":
        rest = [x for x in node.parts if x.kind != "number" or float(x.word) not in (1, 100)]
        return len(rest) == 1 and _is_exponential(rest[0])
    return node.word != "comparison" and any(map(_is_exponential, node.parts))


def _is_condition_on_sums(node: FormulaNode) -> bool:
    def is_worked_out(part: FormulaNode) -> bool:
        return part.kind == "chain" and part.word in ("sum", "product", "power")

    is_logical = node.word in ("comparison", "either", "both", "not") and bool(node.parts)
    return is_logical and any(is_worked_out(x) or _is_condition_on_sums(x) for x in node.parts)


def _check_conditions(equation: str) -> None:
    """A paper's (0.7 × age > 65) means 0.7 × (age > 65), but would compare the product."""
    for node in parse(equation).walk():
        if node.kind == "chain" and node.word == "comparison":
            left, right = node.parts
            if left.signs[:1] == ("*",) and not (_varies(left.parts[0]) or _varies(right)):
                raise InputError(
                    f"“{equation[node.start : node.end][:40]}” compares a product, and gives 0 or 1. "
                    "Put a coefficient before the brackets, as in 0.7 * (age > 65). To compare a "
                    "product, put its number last."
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
    if own == "logistic" and _OF_NO_EVENT.search(name):
        raise InputError(
            f"“{tidy(left)[:40]}” seems to be the log odds of having no event, and not the score. If "
            "so, type −( ) around what follows it. Leave the name out."
        )
    is_named_score = re.search(r"(score|index)$", name) and "competing" not in name
    if not (own or is_named_score or (_SCORE.fullmatch(name) and not _NO_SCORE.fullmatch(name))):
        raise InputError(
            f"The equation gives “{tidy(left)[:40]}”, and not the score. {_SCORE_ALONE[kind]}"
        )
