import csv
import io
import re
import zipfile
from dataclasses import replace
from html.parser import HTMLParser

import openpyxl
import pandas as pd
import pytest
from pypdf import PdfReader

from riskcore import read_table
from riskcore.exports.result_tables import beside, to_csv
from riskcore.models.modular.explanation.handouts import bedside_card, risk_table_numbers
from riskcore.models.modular.kind import MODULAR
from riskcore.report.content.cohort import first_rows
from riskcore.report.documents import marked, patient_page
from riskcore.report.files import figures_file, pdf_file, report_file, unprintable_text
from riskcore.report.paper.prose import methods_paragraph
from riskcore.study.settings import Settings
from riskcore.study.whatif import assess_patient
from tests.simulate import HOSTILE, hostile_cohort, trained


def pages(pdf):
    return [
        " ".join(page.extract_text().replace("\u200b", "").split())
        for page in PdfReader(io.BytesIO(pdf)).pages
    ]


@pytest.fixture(scope="module")
def hostile():
    frame, question = hostile_cohort()
    return trained(frame, Settings(question=question, folds=2, repeats=1)).study


def test_the_card_and_the_patient_page_are_one_page(either):
    (card,) = pages(pdf_file(bedside_card(either.study)))
    assert all(module.name in card for module in either.study.model(MODULAR).modules)
    patient = assess_patient(
        either.study, either.frame.iloc[0][either.study.required_columns].dropna().to_dict()
    )
    (page,) = pages(pdf_file(marked(patient_page(either.study, 3, patient), ["Out of date."])))
    assert "with version 3" in page and "Out of date." in page
    assert f"{patient.risks['tops'][0]:.1%}" in page


def test_users_text_stays_text_in_html(hostile):
    class Reader(HTMLParser):
        text = ""
        tags = frozenset()

        def handle_starttag(self, tag, attributes):
            self.tags |= {tag}
            assert all(
                value.startswith("data:") for name, value in attributes if name in ("src", "href")
            )

        def handle_data(self, data):
            self.text += data

    reader = Reader()
    reader.feed(report_file(hostile, ".html").decode())
    assert not reader.tags & {"script", "b", "a"}
    assert all(text in reader.text for text in HOSTILE)


@pytest.mark.slow
def test_users_text_stays_text_in_pdf_and_figures(hostile):
    text = "".join(pages(report_file(hostile, ".pdf"))).replace(" ", "")
    assert all(each.replace(" ", "") in text for each in HOSTILE)
    figures = zipfile.ZipFile(io.BytesIO(figures_file(hostile)))
    assert {name[-3:] for name in figures.namelist()} == {"svg", "png"}
    assert all(
        re.fullmatch(r"[\w-]+\.\w+", name) and b"<img" not in figures.read(name)
        for name in figures.namelist()
    )


@pytest.mark.usefixtures("blank_charts")
def test_users_text_stays_text_in_spreadsheets(hostile):
    cells = [
        cell
        for sheet in openpyxl.load_workbook(io.BytesIO(report_file(hostile, ".xlsx")))
        for row in sheet
        for cell in row
    ]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    assert set(HOSTILE) <= {cell.value for cell in cells}
    frame = pd.DataFrame(
        {"=a": ["=1+1", "-2+3", "@x", "-1,5", "+", " =b", "\tc"], "decision": -1.5}
    )
    rows = list(
        csv.reader(
            io.StringIO(to_csv(beside(frame, pd.DataFrame({"decision": ["flag"] * 7}))).decode())
        )
    )
    assert rows[:2] == [["'=a", "decision_input", "decision"], ["'=1+1", "-1.5", "flag"]]
    assert [row[0] for row in rows[2:]] == ["'-2+3", "'@x", "-1,5", "+", "' =b", "'\tc"]


def test_a_script_with_no_font_gets_a_warning(hostile):
    assert unprintable_text(hostile) is None
    chinese = replace(hostile, provenance=replace(hostile.provenance, file_name="患者.csv"))
    assert (
        "no font" in unprintable_text(chinese)
        and "no font" in pages(pdf_file(bedside_card(chinese)))[0]
    )


def test_the_methods_paragraph_follows_the_settings(icu, heart):
    assert (
        "Cox" in methods_paragraph(heart.study).text
        and "site" not in methods_paragraph(heart.study).text
    )
    assert all(
        phrase in methods_paragraph(icu.study).text
        for phrase in ("Ridge logistic", "3-fold", "Each site", "15%")
    )


def test_the_risk_table_as_numbers(heart):
    table = risk_table_numbers(heart.study)
    assert table["risk_365"].is_monotonic_increasing and table["patients"].sum() == 900


def test_the_first_rows_show_cells_as_they_were_read(tmp_path):
    (path := tmp_path / "ward.csv").write_text(
        "id;seen;age;pain\n007;25.03.2020;61,5;None\n008;;NA;\n009;04.03.2020;70;Mild\n010;;8;Mild\n"
    )
    assert first_rows(read_table(path), 3).texts == [
        ["007", "2020-03-25", "61.5", "None"],
        ["008", "", "", ""],
        ["009", "2020-03-04", "70", "Mild"],
    ]
