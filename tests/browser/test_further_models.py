"""A published model, an own regression, a points score and few predictors, with the mouse and the keys."""

import io

import pypdf
import pytest

from tests.published import papers

pytestmark = pytest.mark.slow

TABLE = "Term\tOR (95% CI)\nage\t1.0513 (1.04–1.06)\nln(urea)\t2.4596\nsmoke = F\t4.4817\nsmoke = N\t1 (ref)"


def test_a_pasted_table_is_checked_approved_and_used(tab, tmp_path):
    tab.open()
    tab.click("Check a model from a paper")
    tab.type("Name", "Ward score")
    tab.tick("A table of odds or hazard ratios")
    tab.type("Table, with a term", TABLE)
    tab.sees("no risk without its intercept")
    tab.type("Intercept", "−6")
    for name, value in {"age": 70, "urea": 10, "smoke": "F", "The paper's risk": 47}.items():
        tab.type_into(tab.main.get_by_role("textbox", name=name, exact=name.islower()), str(value))
        tab.page.keyboard.press("Tab")
        tab.settle()
    tab.sees("does not agree: the equation gives 74.5")
    tab.type("Outcome column", "died")
    tab.type("Value that means the event", "1")
    tab.click("Use it on its own")
    tab.sees("The worked example does not agree: the equation gives 74.5%")
    tab.type("The paper's risk", "74.5")
    tab.sees("The worked example agrees")
    tab.click("Use it on its own")
    tab.sees("is now a project of its own")
    for page in tab.reading_pages():
        tab.go(page)
        tab.unfold_all()
        tab.sees("No local patients have approved")
    tab.go("Patient")
    tab.sees("For a risk, enter: age, urea, smoke")

    frame = papers.ward(900)
    frame.to_csv(tmp_path / "local.csv", index=False)
    tab.go("New data")
    tab.upload("A file with the same predictors", tmp_path / "local.csv")
    tab.sees(f"These results leave out {frame['urea'].isna().sum()} patients")
    tab.click("Approve it as published")
    tab.click("Use the checked version")
    tab.go("Patient")
    tab.type("age", 70)
    tab.type("urea", 10)
    tab.choose("smoke", "F")
    tab.sees("75 in 100 patients like this")
    tab.sees("Flag: the risk is at or above")
    assert tab.download("PDF for the record").startswith(b"%PDF")
    tab.type("urea", "NA")
    tab.sees("No risk from the published model")
    for page in tab.reading_pages():
        tab.go(page)
        tab.unfold_all()
    assert tab.download("Report as PDF").startswith(b"%PDF")


def test_every_further_model_is_chosen_on_train_and_read_on_its_page(tab, tmp_path):
    frame = papers.ward(1600)
    frame.to_csv(tmp_path / "ward.csv", index=False)
    tab.open()
    tab.upload("Start here", tmp_path / "ward.csv")
    tab.choose("Outcome column", "died")
    tab.go("Published model")
    tab.type("The equation", "-6 + 0.05 * AGE + 1.5 * (smoke = 'Former')")
    tab.click("Compare it in the next training")
    tab.sees("but no patient is")
    tab.type("The equation", "-6 + 0.05 * AGE + 1.5 * (smoke = 'F')")
    tab.click("Compare it in the next training")
    tab.sees("Someone else's equation")
    tab.unfold("Add a model, or use fewer predictors")
    tab.type("Use at most so many predictors", 3)
    tab.choose("Always among them", "age")
    tab.tick("Also fit a points score")
    tab.type("Or type them", "age + creatinine")
    tab.sees("Not saved")
    tab.type("Or type them", "age + urea")
    tab.choose("Terms of your own regression", "smoke")
    tab.choose("Give a column a shape", "urea")
    tab.click("Add this term")
    tab.choose("Reference level of smoke", "N")
    assert tab.field("Or type them").input_value() == "age + smoke + ln(urea)"
    tab.train()
    assert "Out of date" not in tab.text()
    tab.go("Results")
    tab.sees("It beats the published model")
    tab.unfold("The choice of predictors")
    tab.sees("3 of 5 predictors were chosen")
    tab.go("Your regression")
    tab.sees("smoke: F")
    tab.go("Points score")
    card = pypdf.PdfReader(io.BytesIO(tab.download("One-page card")))
    assert len(card.pages) == 1 and "smoke" in card.pages[0].extract_text()
    tab.go("Patient")
    assert "sodium" not in tab.text()
    for page in tab.reading_pages():
        tab.go(page)
        tab.unfold_all()
    tab.go("Published model")
    tab.click("Leave it out of training")
    tab.sees("Changed: the published model")


def test_a_form_never_mixes_in_or_silently_replaces_another_tabs_model(
    tab, new_tab, server, tmp_path
):
    papers.ward(300).to_csv(tmp_path / "ward.csv", index=False)
    tab.open()
    tab.upload("Start here", tmp_path / "ward.csv")
    tab.choose("Outcome column", "died")
    tab.go("Published model")
    tab.type("The equation", "-4 + 0.06 * age")
    other = new_tab(server)
    other.open(tab.page.url.rsplit("/", 1)[1])
    other.type("Name", "Other paper")
    other.type("The equation", "-3 + 0.04 * age")
    other.click("Compare it in the next training")
    tab.sees("which the form does not show")
    assert tab.field("Name").input_value() == ""
    tab.click("Compare it in the next training")
    tab.sees("That would replace it")
    tab.click("Drop my typing, and show it")
    assert tab.field("The equation").input_value() == "-3 + 0.04 * age"
    tab.type("The equation", "-3 + 0.05 * age")
    tab.click("Compare it in the next training")
    tab.sees("Someone else's equation")


def test_a_pasted_table_shows_what_became_of_each_line(tab):
    tab.open("published")
    tab.tick("A table of odds or hazard ratios")
    table = "Term\tOR\nage\t1.65** per 10 years\nsex = F\tref\nsex = M\t1.8 (ref: F)\nsmoke(1)\t2.1"
    tab.type("Table, with a term and its number on each line", table)
    tab.sees("ln(1.65) * (age / 10)")
    tab.sees("Not a term: a reference level")
