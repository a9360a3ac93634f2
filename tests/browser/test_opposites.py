import pytest

from tests.browser.test_designs import opened
from tests.editing.opposites import clinic

pytestmark = pytest.mark.slow


def test_three_buttons_take_back_just_what_they_say(tab, tmp_path):
    def shown(part, *names):
        return [tab.cell(part, name).input_value() for name in names]

    opened(tab, clinic().replace({"status": {"moved": "well", "lost": "well"}}), tmp_path)
    tab.choose("Outcome column", "status")
    tab.choose("Value that means the event", "relapse")
    tab.choose("Follow-up time", "days")
    tab.type("Horizons", 200)
    tab.press(tab.main.get_by_role("radiogroup").get_by_text("Yes", exact=True))
    assert shown("Role", "second", "second_at") == ["predictor", "predictor"]
    tab.unfold("The competing event is in another column")
    tab.choose("Column of the competing event", "second")
    tab.choose("When it happened", "second_at")
    tab.click("Use whichever came first")
    tab.click("Stop using the other column")
    tab.sees("“second_at” was the outcome or its time before")
    assert shown("Role", "status", "days", "second", "second_at") == [
        "outcome", "time", "excluded", "excluded",
    ]  # fmt: skip

    tab.step("Names")
    sheet = tab.download("The sheet as CSV").decode()
    (tmp_path / "sheet.csv").write_text(sheet.replace("age,,", "age,<b>Age</b>,") + "bmi,,,,,,\n")
    tab.upload("Bring a data dictionary", tmp_path / "sheet.csv")
    tab.sees("These names match no column: “bmi”")
    assert shown("Label", "age") == ["<b>Age</b>"]
    tab.click("Undo")
    assert shown("Label", "age") == [""]

    tab.unfold("may be codes")
    tab.click("Treat these as categories")
    tab.sees("Now read as categories: “grade”")
    tab.step("Values")
    tab.choose("Label, correct or drop the values of a column", "grade")
    tab.type("Label of 1", "Low")
    tab.click("Remove these labels")
    assert (tab.field("Label of 1").input_value(), shown("Kind", "grade")) == ("", ["category"])

    tab.step("Formulas")
    tab.step("Group a number")
    tab.choose("Number to group", "age")
    tab.type("Cut-points", 65)
    tab.click("Add this column")
    tab.sees("“age group” is used in its place")
    assert shown("Role", "age") == ["excluded"]
    tab.click("Remove")
    assert shown("Role", "age") == ["predictor"]
