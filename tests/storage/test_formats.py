"""Files of every released format open whole, and what is stored is declared."""

import dataclasses
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tables_for_tests import mixed_table

import labimbalance as li
from labimbalance._core.frames import TEXT
from labimbalance.storage import _migrations, _models, _studies
from labimbalance.storage._archive import VERSION

SAVED = Path(__file__).parent / "saved"
STEMS = sorted(f"{path.parent.name}/{path.stem}" for path in SAVED.glob("*/*.model"))
FORMS = _models.CODEC.forms | _studies.CODEC.forms


def stored(version):
    """The names in each tag's state, over all of one format's recorded files."""
    found = {}

    def note(node):
        for tag, state in node.items() if len(node) == 1 else ():
            found.setdefault(tag, set()).update(state if isinstance(state, dict) else ())
        return node

    for path in [
        *SAVED.glob(f"format-{version}/*.model"),
        *SAVED.glob(f"format-{version}/*.study"),
    ]:
        with zipfile.ZipFile(path) as archive:
            json.loads(archive.read("content.json"), object_hook=note)
    return found


@pytest.mark.parametrize("stem", STEMS)
def test_a_model_gives_its_recorded_scores_and_saves_again(stem, tmp_path):
    recorded = pd.read_csv(SAVED / f"{stem}-scores.csv", dtype={"call": TEXT})
    model = li.load_model(SAVED / f"{stem}.model")
    for each in (model, li.load_model(model.save(tmp_path / "again", keep_patient_rows=True))):
        scores = each.score_table(recorded)
        pd.testing.assert_frame_equal(
            scores[["risk", "call"]], recorded[["risk", "call"]], rtol=1e-9
        )


@pytest.mark.parametrize("stem", STEMS)
def test_a_study_gives_its_recorded_summary_and_saves_again(stem, tmp_path):
    recorded = pd.read_csv(SAVED / f"{stem}-summary.csv", index_col=0)
    study = li.load_study(li.load_study(SAVED / f"{stem}.study").save(tmp_path / "again"))
    means = study.scores.groupby("recipe")[recorded.columns.tolist()].mean()  # Over the splits.
    np.testing.assert_allclose(means.loc[recorded.index], recorded, rtol=1e-9)
    np.testing.assert_allclose(study.summary()["auc"][recorded.index], recorded["auc"], rtol=1e-9)
    assert set(study.predictions["row"]) == set(np.flatnonzero(study.cohort.kept))
    assert "Simulated data" in study.report(tmp_path / "r.html").read_text(encoding="utf-8")
    model = study.final_model("best")
    assert np.isfinite(model.predict_risk(pd.read_csv(SAVED / f"{stem}-scores.csv"))).all()
    is_earlier = study.protocol.versions["labimbalance"] != li.__version__
    assert ("Run the study again" in " ".join(model.cautions)) == is_earlier


def test_every_tag_and_every_migration_has_a_recorded_file():
    assert FORMS.keys() | {"skops", "estimator"} <= stored(VERSION).keys()
    for version, tag, _ in _migrations.MIGRATIONS:
        assert tag in stored(version)


def test_every_field_is_either_stored_or_known_to_be_left_out():
    left_out = {"study": {"row_labels", "probes"}, "fit": {"pipeline"}, "column_rule": {"dayfirst"}}
    for tag, form in FORMS.items():
        if form.attributes and dataclasses.is_dataclass(form.cls):
            fields = {field.name for field in dataclasses.fields(form.cls)}
            assert fields - set(form.attributes) == left_out.get(tag, set()), tag


@pytest.mark.parametrize(("version", "impute"), [("0.1.0", "exact_knn"), ("0.2.0", "knn")])
def test_a_large_study_keeps_the_knn_imputation_that_it_tested(monkeypatch, version, impute):
    monkeypatch.setattr(_migrations, "EXACT_KNN_ROWS", 100)
    recipe = li.Recipe(impute="knn", model="logistic")
    recipes = [recipe, li.Recipe.blend([recipe, li.Recipe()])]
    study = li.run_study(mixed_table(), "y", recipes=recipes, cv=2, calibrate=False, progress=False)
    study.protocol.versions["labimbalance"] = version
    alone, blend = _migrations.migrated("study", vars(study), 1)["recipes"]
    assert [alone.impute, *(member.impute for member in blend.members)] == [
        impute,
        impute,
        "median",
    ]


def test_lab_indices_are_found_where_they_are_now():
    state = _migrations.migrated("estimator", {"path": "labimbalance.study.LabIndices"}, 1)
    assert type(_studies.unfitted.rebuild(state["path"], {})).__name__ == "LabIndices"
