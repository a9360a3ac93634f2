"""A study's calculator as a file."""

from collections.abc import Sequence

from riskcore.errors import InputError
from riskcore.exports.calculator.about import about
from riskcore.exports.calculator.page import to_page
from riskcore.exports.calculator.program import Program
from riskcore.exports.calculator.workbook import to_workbook
from riskcore.messages.states import state_cautions
from riskcore.monitoring.gate_state import GateState
from riskcore.study.anonymity import without_identifiers
from riskcore.study.study import Study

_MAKERS = {".html": to_page, ".xlsx": to_workbook}


def check_suffix(suffix: str) -> None:
    """Refuses a file name that no calculator is made for."""
    if suffix not in _MAKERS:
        raise InputError("The calculator's name must end in .html or .xlsx.")


def calculator_file(
    study: Study, suffix: str, status: GateState | None = None, marks: Sequence[str] = ()
) -> bytes:
    """One that is made during a pause refers every patient, for good. `marks` are the page's."""
    check_suffix(suffix)
    paused = bool(study.pause or (status and status.paused))
    program = Program(without_identifiers(study), paused)
    cautions = [each.text for each in state_cautions(study.predictor, status)]
    marks = [f"When this file was made: {each}" for each in dict.fromkeys([*marks, *cautions])]
    return _MAKERS[suffix](program, about(program, marks))
