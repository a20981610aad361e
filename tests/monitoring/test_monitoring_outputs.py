"""The monitoring report and command."""

import base64
import re

import numpy as np
import pandas as pd
import pytest
from docx import Document
from monitored_rows import AST, in_month, months

import labimbalance as li
from labimbalance.cli import main


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_page_holds_no_patient_and_no_small_count(model, tmp_path):
    rows = months(3, 300)[:603]
    rows.loc[in_month(rows, 2), "y"] = ["Positive"] * 2 + [None] * 280 + ["Negative"] * 18
    rows.loc[600:, AST] = 7777
    found = model.monitor(rows, date="When")
    page = found.report(tmp_path / "m.html", title="<b>QC").read_text(encoding="utf-8")
    pictures = [base64.b64decode(x).decode() for x in re.findall(r'base64,([^"]+)', page)]
    assert any("AST, U/L" in picture for picture in pictures)
    for text in (re.sub(r'base64,[^"]+', "", page), repr(found), found._repr_html_()):
        assert not re.search(r"P1x0|7,?777|<b>QC", text)
    assert re.search(r"2024-02 +300 .* \* +–\n2024-03 +<5( +[*–])+\n", repr(found))
    points = found.plot("observed over expected").axes[0].lines[1].get_ydata()
    assert np.isnan(points).tolist() == [False, True, True]
    assert found.table["observed"].iloc[1] == 2


def test_subtraction_gives_no_small_count_away(model):
    rows = months(2, 100).assign(Ward=["ED"] * 60 + ["GP"] * 37 + ["Liver"] * 3 + ["ED", "GP"] * 50)
    axes = model.monitor(rows, date="When").plot(["Ward: ED", "Ward: GP", "Ward: Liver"]).axes
    shown = [each.lines[1].get_ydata() for each in axes[::2]]
    np.testing.assert_array_equal(shown, [[0.6, 0.5], [np.nan, 0.5], [np.nan, 0]])


def test_a_word_file_names_a_recalibration_as_the_reference(model, tmp_path):
    rows = months(2, 400)
    found = model.recalibrate(rows).monitor(rows, date="When")
    document = Document(found.report(tmp_path / "m.docx"))
    assert len(document.inline_shapes) > 1
    assert "recalibration on" in document.element.xml


def test_the_commands_exit_status_tells_of_a_current_alarm(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(li.Monitoring, "report", lambda self, path, title: path)
    model.save("m.model")
    rows = months(3, 300)
    rows.loc[in_month(rows, 2), AST] *= 1.4
    rows[:600].to_csv("february.csv", index=False)
    rows.to_csv("march.csv", index=False)

    def run(file, *more):
        return main(["monitor", "m.model", file, "--date", "When", *more])

    assert run("february.csv", "--alarms", "alarms.csv", "--table", "table.csv") == 3
    assert AST in pd.read_csv("alarms.csv")["column"].tolist()
    assert "february-monitoring.html" in capsys.readouterr().out
    assert run("march.csv") == 0
    assert run("march.csv", "--any-period") == 3
    assert run("march.csv", "--baseline", "2020-01") == 2
    assert "--baseline" in capsys.readouterr().err
