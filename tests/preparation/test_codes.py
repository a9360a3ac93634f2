"""Codes: several in a cell, of several systems, and alike but for their dots, capitals or zeros."""

from dataclasses import replace

import pandas as pd
import pytest

from riskcore.editing import typed
from riskcore.errors import InputError
from riskcore.inputs.guessing import guess_table
from riskcore.preparation.code_lists import listed
from riskcore.preparation.joining import joined
from riskcore.sources.bundles import TableFile
from riskcore.sources.files import cells_of
from riskcore.sources.options import ReadOptions
from tests.preparation.extracts import files_of, prepared, settings_of, values

COPIES = 5


def flags(codes, groups=None, beside=None, learnt=None, save=None, **step):
    """Gives each of `codes` to five patients. Returns which of them each column has, and what was learnt."""
    dx = pd.concat([pd.DataFrame({"code": codes, **(beside or {})})] * COPIES, ignore_index=True)
    dx.insert(0, "id", dx.index)
    step = {"table": "dx", "key": "id", "code": "code", "groups": groups or {}} | step
    preparation = settings_of({"codes": [step]}).preparation
    file = save(dx) if save else dx
    tables = {"dx": file} if isinstance(file, TableFile) else files_of({"dx": file})
    cells = joined(
        cells_of(dx[["id"]]),
        preparation,
        tables,
        lambda cells, _: guess_table(cells, ReadOptions()),
        (),
        learnt and [learnt],
    )
    made = cells.frame.iloc[: len(codes), 1:]
    return {name: made.index[made[name] == "1"].tolist() for name in made}, cells.joined[0]


def members(codes, patterns, beside=None, **more):
    return flags(codes, {"G": patterns.split(", ")}, beside, **more)[0]["G"]


@pytest.mark.parametrize(
    "cell",
    [
        "428.0, I50.9",
        "428.0,I50.9",
        "428.0; I50.9;",
        "|428.0|I50.9|",
        "428.0 I50.9",
        '["428.0", "I50.9"]',
        "['428.0' 'I50.9']",
        "{428.0,I50.9}",
        'c("428.0", "I50.9")',
    ],
)
def test_a_list_of_codes_is_parted(cell):
    assert listed(cell) == ["428.0", "I50.9"]


@pytest.mark.parametrize(
    "cell",
    [
        "Insulin, regular",
        "Heart failure, unspecified",
        "I50.9 Heart failure, unspecified",
        "Vitamin B12",
        "Xanax, Xylol",
        "B12 1000",
        "D5W 250ML",
        "0.9% NaCl",
        "1,25",
        "8140/3",
        "[D]Chest pain [x]",
        "ICD-10 I50.9",
    ],
)
def test_a_name_stays_whole(cell):
    assert listed(cell) == [cell]


@pytest.mark.parametrize(
    "cell",
    [
        "I10/I50.9",
        "I10 Hypertension; I50.9 Heart failure, left",
        "ICD9:428.0, ICD10:I50.9",
        "NA, I50.9",
        "428.0, , i50.9",
        "428.0, I50.9, unknown",
    ],
)
def test_a_code_is_found_anywhere_in_its_cell(cell):
    assert members([cell, "I10"], "I50*") == [0]


@pytest.mark.parametrize("save", [pd.DataFrame.to_parquet, TableFile.of_frame])
def test_a_column_of_lists(save):
    lists = [["I10", "I50.9"], [], None, ["Insulin, regular", None]]
    assert members(lists, "I50*, insulin*", save=save) == [0, 3]


def test_the_commonest_codes_are_those_inside_the_lists():
    made, _ = flags(["428.0, I50.9", "I50.1", "I50.1, I50.9"], characters=3)
    assert made == {"code 428": [0], "code I50": [0, 1, 2]}


def test_names_are_parted_where_they_are_listed():
    made, _ = flags(["aspirin; warfarin", "warfarin", "Insulin, regular"])
    assert made == {"code ASPIRIN": [0], "code WARFARIN": [0, 1], "code INSULIN, REGULAR": [2]}
    paths = ["renal|failure|acute", "renal|failure|chronic"]
    assert list(flags(paths)[0].values()) == [[0], [1]]
    assert members(paths, "renal|failure|ac*") == [0]
    assert members(["aspirin, warfarin", "aspirin"], "warfarin", separator=",") == [0]


MIXED = ["E8889", "E8809", "4280", "I509", "V4581", "V455XXA", "W19XXXA"]
VERSIONS = [9, 10, 9, 10, 9, 10, 10]


@pytest.mark.parametrize(
    "beside",
    [
        {"icd_version": VERSIONS},
        {"vocabulary_id": [f"ICD{each}CM" for each in VERSIONS]},
        {"DX_TYPE": [f"{each:02}" for each in VERSIONS], "type": [1, 2, 3, 9, 10, 4, 4]},
    ],
)
def test_a_group_takes_each_code_in_its_own_system(beside):
    groups = {
        "Metabolic": ["E88*"],
        "Failure": ["428*", "I50*"],
        "Fall": ["E888*", "W19*"],
        "Falls": ["ICD-9 E88*"],
        "Graft": ["V45.81"],
        "Crash": ["ICD10:V4*"],
    }
    made, _ = flags(MIXED, groups, beside)
    assert list(made.values()) == [[1], [2, 3], [0, 6], [0], [4], [5]]


def test_a_description_is_of_no_system():
    assert members(["Asthma", "Asthma, mild"], "asthma*", {"icd_version": [9, 10]}) == [0, 1]


def test_the_system_may_be_named():
    assert members(MIXED, "E88*", {"which": VERSIONS}, system="which") == [1]
    assert members(["E8809", "1234"], "E88*", system="ICD-10") == [0]
    assert members(["4280", "42800"], "CPT 428*", {"code_system": ["ICD9", "CPT"]}) == [1]
    assert typed.groups("Fall: ICD-9:E88*, W19*") == {"Fall": ("ICD-9:E88*", "W19*")}


@pytest.mark.parametrize(
    ("codes", "patterns", "right"),
    [
        (["E888.9", "E88.09", "E88.89"], "E88*", [1, 2]),
        (["E888.9", "E88.89"], "E888.9", [0]),
        (["E8809", "I509"], "E88*", [0]),
        (["E8889", "4280"], "E888*", [0]),
        (["V4581", "4280"], "V45*", [0]),
        (["E119", "25000", "E8889"], "E11*, 250*", [0, 1]),
        (["V42.0, Z94.0", "428.0, I50.9"], "V42.0", [0]),
        (["250.0", "25.00", "250.01"], "250*", [0, 2]),
        (["428.0", "42.80"], "428.0", [0]),
        (["428.0", "42.80"], "42.8*", [1]),
        (["4280", "428.0"], "428.0", [0, 1]),
        (["8154", "4280"], "81.54", [0]),
        (["81.54", "428.0"], "8154", [0]),
        (["G30z.", "G30Z.", "g30..", "G30.."], "G30z.", [0]),
        (["G30z.", "G30Z.", "g30..", "G30..00"], "G30*", [0, 1, 3]),
        (["i50.9", "I509", "I50.9"], "I50.9", [0, 1, 2]),
        (["Lisinopril 2.5 mg", "LISINOPRIL 25 MG"], "lisinopril 25*", [1]),
        (["I5022", "i5022", "S720a"], "I50*", [0, 1]),
        (["A17.0† G01*", "G02*"], "G01", [0]),
        (["Read book", "book"], "Read book", [0]),
        (["4112343.0", "41123430"], "4112343", [0]),
    ],
)
def test_the_codes_themselves_may_settle_what_is_meant(codes, patterns, right):
    assert members(codes, patterns) == right


@pytest.mark.parametrize(
    ("codes", "patterns", "beside", "message"),
    [
        (MIXED, "E88*", None, "“E8809” could be a code of ICD-9 or of ICD-10"),
        (MIXED, "V45*", {"icd_version": VERSIONS}, r"“ICD-10 V45\*” or “ICD-9 V45\*”"),
        (["E8789", "2761"], "276*, E87*", None, r"“ICD-10 E87\*” or “ICD-9 E87\*”"),
        (["428.0", "42.80"], "4280", None, "“ICD-9 4280” or “ICD-9-PCS 4280”"),
        (["4280", "42800"], "428*", {"code_system": ["ICD9", "CPT"]}, "more than one coding"),
        (["38.9", "250.1"], "038*", None, "“38.9” may have been “038.9”"),
    ],
)
def test_what_could_mean_two_things_is_refused(codes, patterns, beside, message):
    with pytest.raises(InputError, match=message):
        members(codes, patterns, beside)


@pytest.mark.parametrize(("codes", "pattern"), [([428.0, 250.1], "428.0"), ([389, 4280], "038*")])
def test_numbers_serve_as_codes_until_a_lost_zero_matters(codes, pattern):
    assert len(members(codes, "428*", save=pd.DataFrame.to_parquet)) == 1
    with pytest.raises(InputError, match="saved as numbers"):
        members(codes, pattern, save=pd.DataFrame.to_parquet)


@pytest.mark.parametrize(
    ("codes", "beside", "step"),
    [
        (["E8889", "E8889"], {"icd_version": [9, 10]}, {}),
        (["E888.9", "E88.09"], None, {"characters": 3}),
        (["428.0", "42.80"], None, {}),
        (["250.0", "25.00"], None, {"characters": 3}),
        (["1.23", "12.3"], None, {}),
        (["A1.2", "A.12"], None, {}),
        (["G30z.", "G30Z."], None, {}),
        (["Lisinopril 2.5 mg", "Lisinopril 25 mg"], None, {}),
        (["Cod liver oil", "Codeine"], None, {"characters": 4}),
    ],
)
def test_codes_that_the_table_keeps_apart_get_a_column_each(codes, beside, step):
    made, learnt = flags(codes, None, beside, **step)
    assert sorted(made.values()) == [[0], [1]]
    first = beside and {name: cells[:1] for name, cells in beside.items()}
    again, _ = flags(codes[:1], None, first, learnt, **step)
    assert again == {name: [0] if 0 in own else [] for name, own in made.items()}


@pytest.mark.parametrize("step", [{"groups": {"A": ["V43*"], "B": ["I10"]}}, {"characters": 3}])
@pytest.mark.parametrize("stored", [{}, {"systems": (), "meanings": {}}], ids=["now", "format 2"])
def test_new_codes_are_taken_in_the_system_of_training(step, stored):
    learnt = replace(flags(["V43.52XA", "I10"], **step)[1], **stored)
    made, _ = flags(["V433", "V4352XA"], beside={"icd_version": [9, 10]}, learnt=learnt, **step)
    assert sorted(made.values()) == [[], [1]]


def test_a_new_table_must_show_the_systems_that_training_needed():
    _, learnt = flags(MIXED, {"G": ["E88*"]}, {"icd_version": VERSIONS})
    assert members(["E88.09", "E888.9"], "E88*", learnt=learnt) == [0]
    with pytest.raises(InputError, match="could be a code of ICD-9 or of ICD-10"):
        members(["E8889"], "E88*", learnt=learnt)
    with pytest.raises(InputError, match="“NEW”, which training did not have"):
        members(["E8889"], "E88*", {"icd_version": ["new"]}, learnt=learnt)


def test_a_stored_model_still_finds_the_codes_that_it_folded():
    learnt = replace(flags(["I10"])[1], items=("4280, I509", "G30.", "G30Z"), meanings={})
    made, _ = flags(["428.0, I50.9", "G30..", "G30z.", "G30Z."], learnt=learnt)
    assert list(made.values()) == [[0], [1], [2, 3]]


@pytest.mark.parametrize(
    "cell", ["401.9/428.0", "I10~I50.9", "I10 & I50.9", "Gout [M10]; Heart failure [I50.9]"]
)
def test_rarer_ways_to_list_codes(cell):
    step = {"table": "dx", "key": "id", "code": "icd", "groups": {"HF": ["I50*", "428*"]}}
    dx = pd.DataFrame({"id": [1, 2], "icd": [cell, "I10"]})
    assert values(prepared("id,age\n1,50\n2,60\n", {"codes": [step]}, dx=dx), "HF") == [1, 0]
