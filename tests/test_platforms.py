"""What differs on Windows, tried here by imitating it; and the log of progress."""

import ast
import io
import logging
import sys
from pathlib import Path

import pytest
from tables_for_tests import base_table

import labimbalance as li
from labimbalance.cli import main

TEXT_CALLS = {"read_text": 0, "write_text": 1}  # With the place of their encoding.


def test_no_text_file_is_left_to_the_default_encoding():
    unstated = []
    for source in Path(li.__file__).parent.rglob("*.py"):
        text = source.read_text("utf-8")
        for call in ast.walk(ast.parse(text)) if "_text(" in text else ():
            place = TEXT_CALLS.get(getattr(getattr(call, "func", None), "attr", None))
            is_named = place is None or any(each.arg == "encoding" for each in call.keywords)
            if not is_named and len(call.args) <= place:
                unstated.append(f"{source.name}:{call.lineno}")
    assert unstated == []


@pytest.mark.parametrize("step", ["open", "replace"])
def test_a_file_that_is_open_in_excel_is_named_and_kept(step, tmp_path, monkeypatch):
    path = li.write_table(base_table(5, 2), tmp_path / "scores.csv")
    before = path.read_bytes()

    def denied(*_, **__):
        raise PermissionError(13, "Access is denied")

    with monkeypatch.context() as windows:
        windows.setattr(Path, step, denied)
        with pytest.raises(li.InputError, match=r"scores.csv' cannot be written.*Close it"):
            li.write_table(base_table(9, 2), path)
    assert ([*tmp_path.iterdir()], path.read_bytes()) == ([path], before)


def test_redirected_output_keeps_its_signs_and_progress_is_logged(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = base_table(120, 40).rename(columns={"y": "ALT ≥ 40"})
    table.to_csv("a.csv", index=False)
    recipe = li.Recipe(model="logistic")
    study = li.run_study(table, "ALT ≥ 40", recipes=recipe, cv=2, n_jobs=1, progress=False)
    study.final_model(n_jobs=1).save("a.model")
    assert capsys.readouterr().err == ""

    monkeypatch.setattr("labimbalance.tables.io._formats._WORTH_SAYING", 0)
    output = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", output)
    assert main(["score", "a.model", "a.csv"]) == 0
    assert "ALT ≥ 40" in output.buffer.getvalue().decode()
    assert "Reading 'a.csv'" in capsys.readouterr().err
    assert logging.getLogger("labimbalance").handlers == []
