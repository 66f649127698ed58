import pytest

from tokeneconomizer.report.table import DataTable, Rate


def test_figures_align_right_and_missing_ones_are_unknown():
    table = DataTable(["Name", "Count"], [["日本", 1234567], ["b", None]], footer=["Total", 5])
    assert table.text().split("\n") == [
        "Name       Count",
        "-----  ---------",
        "日本   1,234,567",
        "b        unknown",
        "-----  ---------",
        "Total          5",
    ]


def test_a_wide_table_wraps_and_cuts_nothing():
    text = DataTable(["Project", "Effective tokens"], [["x" * 150, 10**12]]).text()
    assert max(map(len, text.split("\n"))) == 80
    assert text.count("x") == 150
    assert "1,000,000,000,000" in text


def test_text_stays_text_in_every_form():
    table = DataTable(["A", "B"], [["=cmd|<b>\x1b[2J", -5]])
    assert table.csv() == "A,B\n'=cmd|<b>\\x1b[2J,-5\n"
    assert table.markdown().endswith("| =cmd\\|\\<b>\\\\x1b\\[2J | -5 |")
    assert "\x1b" not in table.text()


@pytest.mark.parametrize("text", ["+1+1", "-1+1", "@SUM(A1)", " =1+1"])
def test_no_csv_cell_starts_a_formula(text):
    assert DataTable(["A"], [[text]]).csv() == f"A\n'{text}\n"


def test_a_rate_needs_fifty_observations():
    assert str(Rate(10, 49)) == "too few to tell (n=49)"
    assert Rate(10, 49).to_json()["rate"] == "too few to tell"
    assert str(Rate(10, 50)) == "20.0% (n=50)"
    assert str(Rate(500, 1000, n=3)) == "too few to tell (n=3)"
