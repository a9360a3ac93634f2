import io
from dataclasses import replace

import numpy as np
import pandas as pd

from riskcore.cohort.question import Question
from riskcore.editing.file_replacement import carry_over
from riskcore.inputs.conditions import Condition
from riskcore.models.modular.kind import MODULAR, ModularOptions
from riskcore.models.modular.modules import Module
from riskcore.models.published.definition import Definition
from riskcore.models.published.kind import PUBLISHED, PublishedOptions
from riskcore.models.specified.kind import SPECIFIED
from riskcore.preparation.steps import FOLLOW_UP, HAD_EVENT, FollowUp, Preparation
from riskcore.sources.options import ColumnOptions, ReadOptions
from riskcore.study.settings import Settings
from tests.editing.desk import ASKED, ward
from tests.published import papers
from tests.simulate import as_csv


def replaced(settings, old, new):
    return carry_over(settings, old, new, ReadOptions())


def workbook(**sheets):
    with pd.ExcelWriter(file := io.BytesIO()) as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, startrow=2)
    return file.getvalue()


def test_a_new_file_is_read_with_the_chosen_sheet_and_header():
    settings = Settings(ReadOptions(sheet="Small", header_row=3), question=ASKED)
    old, new = (workbook(All=ward(920), Small=ward(rows)) for rows in (300, 400))
    found = replaced(settings, old, new)
    assert (found.rows, found.settings, found.is_seamless) == (400, settings, True)
    found = replaced(settings, old, as_csv(ward(350)))
    assert (found.rows, found.settings) == (350, Settings(question=ASKED))
    assert found.lost == ["the sheet “Small”", "the header row “3”"]


def test_a_new_file_keeps_the_encoding_and_mark_though_there_is_no_outcome_yet():
    data = ("město;váha;x\n" + "Plzeň;1,250;1\n" * 30).encode("cp1250")
    settings = Settings(ReadOptions("cp1250", decimal=","), question=Question(exclude=("x",)))
    found = replaced(settings, data, data + data[-14:])
    assert (found.rows, found.settings) == (31, settings)


def test_follow_up_from_dates_survives_headers_in_another_case():
    frame = ward().assign(start="2020-01-15", last="2022-03-20")
    frame["end"] = np.where(frame.pop("died"), "2020-06-20", "")
    asked = Question(HAD_EVENT, ("Yes",), time=FOLLOW_UP, horizons=(365.0,), exclude=("bp",))
    settings = Settings(preparation=Preparation(FollowUp("start", "end", "last")), question=asked)
    found = replaced(settings, as_csv(frame), as_csv(frame.rename(columns=str.upper)))
    assert found.is_seamless and found.settings.question == replace(asked, exclude=("BP",))
    assert found.settings.preparation.follow_up == FollowUp("START", "END", "LAST")


def test_what_no_longer_applies_is_listed_and_the_rest_is_kept():
    old = ward().assign(dose=1.5)
    old.loc[4, "temp"] = 3.95
    new = old.drop(columns=["flag", "sex"]).assign(dose="high", stay=range(0, 3000, 10))
    new.loc[9, "temp"] = 3.95
    chosen = {
        "dose": ColumnOptions("number", "Dose"),
        "temp": ColumnOptions(unit="°C", corrections={"3.95": "39.5"}),
    }
    module = Module("Mixed", (Condition("flag", "==", 1), Condition("temp", ">", 38)))
    settings = Settings(
        ReadOptions(columns=chosen), question=replace(ASKED, exclude=("flag", "bp"), threshold=0.2)
    ).with_options(MODULAR, ModularOptions(modules=(module,)))
    found = replaced(settings, as_csv(old), as_csv(new))
    assert found.lost == [
        "the predictor “sex”",
        "the exclusion of “flag”",
        "flag = 1 in the module “Mixed”",
        "reading “dose” as numbers",
        "the correction of “3.95” in “temp” (was in 1 of its cells, now in 2)",
    ]
    assert found.new_predictors == ["stay"]
    assert found.settings.question == replace(ASKED, exclude=("bp",), threshold=0.2)
    assert found.settings.reading.columns == {
        "dose": ColumnOptions(label="Dose"),
        "temp": ColumnOptions(unit="°C"),
    }


def test_what_names_a_value_is_dropped_when_a_new_file_has_other_codes():
    reading = ReadOptions(columns={"sex": ColumnOptions("category", merge={"1": "M", "2": "F"})})
    settings = Settings(reading, Preparation(keep=(Condition("flag", "==", 1),)), ASKED)
    old = ward()
    shifted = old.assign(sex=old["sex"] - 1, flag=old["flag"] + 1, died=old["died"] + 1)
    found = replaced(settings, as_csv(old), as_csv(shifted))
    assert found.new_values[-1] == "“died” now has “2”, and no “0”"
    assert found.lost == [
        "the labels of values in “sex”",
        "flag = 1 as a condition on rows",
        "“1” as the event",
    ]
    assert found.settings.question.events == found.settings.preparation.keep == ()
    assert found.settings.reading.column("sex").merge == {}

    worded = old.replace({"sex": {1: "M", 2: "F"}})
    assert replaced(settings, as_csv(old), as_csv(worded)).is_seamless
    worded.loc[:40, "sex"] = "X"
    found = replaced(settings, as_csv(old), as_csv(worded))
    assert (found.new_values, found.settings) == (["“sex” now has “X”"], settings)
    assert not found.is_seamless


def test_a_new_file_may_have_a_columns_new_name():
    reading = ReadOptions(columns={"heat": ColumnOptions(unit="°C")}, rename={"temp": "heat"})
    new = ward().rename(columns={"temp": "heat"})
    found = replaced(Settings(reading, question=ASKED), as_csv(ward()), as_csv(new))
    assert found.is_seamless and found.settings.reading.columns == reading.columns


def test_a_new_value_in_a_column_of_someones_own_equation_is_asked_about():
    old = papers.ward(400)
    new = old.assign(smoke=old["smoke"].mask((old["smoke"] == "F") & (old.index > 30), "Former"))
    bare = Settings(question=Question("died", ("1",)))
    paper = Definition("Ward score", "logistic", papers.WARD["equation"])
    assert replaced(bare, as_csv(old), as_csv(new)).is_seamless
    for settings in (
        bare.with_options(PUBLISHED, PublishedOptions(paper)),
        bare.with_options(SPECIFIED, SPECIFIED.options("age + smoke")),
    ):
        found = replaced(settings, as_csv(old), as_csv(new))
        assert (found.new_values, found.settings) == (["“smoke” now has “Former”"], settings)
