"""No patient's row or name in a saved model or a report, and no harm to the user's own files."""

import io
import os
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer
from sklearn.svm import SVC
from tables_for_tests import mixed_table

import labimbalance as li
from labimbalance import InputError, Recipe
from labimbalance.models.svm.reduced import ReducedSVM
from labimbalance.study.privacy import suppressed

QUICK = {"cv": 2, "calibrate": False, "progress": False, "recipes": Recipe(model="logistic")}


@pytest.fixture(scope="module")
def study():
    return li.run_study(mixed_table(200, 50, 0.05, 0), "y", **QUICK)


def unpacked(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def ring(n, width, seed):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(n, width))
    return X, X[:, 0] + X[:, 1] ** 2 + generator.normal(size=n) > 1


@pytest.mark.parametrize("width", [3, 20])
def test_a_reduced_svm_ranks_as_the_svm_does_from_points_that_are_no_rows(width):
    (X, y), (new, truth) = ring(300, width, 0), ring(5000, width, 1)
    exact, reduced = li.models.SVM().fit(X, y), ReducedSVM().fit(X, y)
    aucs = [roc_auc_score(truth, model.decision_function(new)) for model in (exact, reduced)]
    assert aucs[1] > aucs[0] - 0.005
    assert not reduced.holds_rows
    assert cdist(reduced.support_vectors_, (X - exact.centres_) * exact.multipliers_).min() > 1e-3


def test_a_kernel_too_narrow_to_match_keeps_its_rows():
    X, y = ring(200, 20, 0)
    narrow = ReducedSVM(gamma=0.5, most_centres=128).fit(X, y)
    assert narrow.holds_rows
    exact = li.models.SVM(gamma=0.5).fit(X, y)
    np.testing.assert_array_equal(narrow.decision_function(X), exact.decision_function(X))


@pytest.mark.parametrize("balance", [None, "smote", "class_weight"])
def test_a_saved_svm_holds_no_training_row(balance, tmp_path):
    X, y = ring(120, 4, 0)
    table = pd.DataFrame(X, columns=list("abcd")).assign(y=y)
    model = li.run_study(table, "y", **QUICK).final_model(Recipe(balance=balance))
    svm = model.pipeline[-1]
    rows = (X - svm.centres_) * svm.multipliers_
    parts = unpacked(model.save(tmp_path / "a.model"))
    arrays = [np.load(io.BytesIO(part)) for name, part in parts.items() if name.endswith(".npy")]
    tables = np.vstack([array for array in arrays if array.shape[1:] == (4,)])
    assert len(tables) >= 128
    assert cdist(tables, rows).min() > 1e-3


@pytest.mark.parametrize(
    ("slots", "holder"),
    [
        ({"model": "exact_svm"}, "SVM"),
        ({"model": "knn", "balance": "multiple_downsize"}, "k-NN"),
        ({"model": "logistic", "impute": "knn"}, "KNN imputation"),
        ({"model": CalibratedClassifierCV(SVC(), cv=2)}, "SVC"),
    ],
)
def test_a_model_that_needs_rows_is_saved_only_when_asked(study, slots, holder, tmp_path):
    model = study.final_model(Recipe(**slots))
    with pytest.raises(InputError, match=f"model's {holder}.*keep_patient_rows=True"):
        model.save(tmp_path / "a.model")
    assert not list(tmp_path.iterdir())
    loaded = li.load_model(model.save(tmp_path / "a.model", keep_patient_rows=True))
    with pytest.raises(InputError, match="keep_patient_rows"):
        loaded.save(tmp_path / "b.model")


def test_other_libraries_summaries_are_not_taken_for_rows(study, tmp_path):
    steps = make_pipeline(QuantileTransformer(n_quantiles=20), PCA(3), GaussianNB())
    assert study.final_model(Recipe(model=steps)).save(tmp_path / "a.model").exists()


@settings(max_examples=3)
@given(st.sampled_from(["Pt Name", "Naam", "col7", "Postal code"]), st.integers(40, 120))
def test_names_reach_neither_report_nor_model(tmp_path_factory, heading, n_names):
    table, folder = mixed_table(240, 60, 0.05, 0), tmp_path_factory.mktemp("names")
    table[heading] = [
        f"Qz{chr(97 + i % n_names % 26)}{chr(97 + i % n_names // 26)} Wyx" for i in range(240)
    ]
    found = li.run_study(table, "y", **QUICK)
    saved = [found.final_model().save(folder / "m"), found.save(folder / "s")]
    assert not any(b" Wyx" in part for path in saved for part in unpacked(path).values())
    assert " Wyx" not in found.report(folder / "r.html").read_text("utf-8")


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 12)), min_size=1, max_size=8))
def test_no_small_count_shows_or_follows_from_its_total(cells):
    totals, counts = (pd.Series(each) for each in zip(*cells, strict=True))
    hidden = suppressed(counts, totals)
    assert not counts[~hidden].between(1, 4).any()
    for total in set(totals):
        among = (totals == total) & (counts > 0)
        assert hidden[among].sum() != 1 or among.sum() == 1
        assert (counts[among & hidden] >= 5).sum() <= 1


def test_the_report_suppresses_small_cells(tmp_path):
    generator = np.random.default_rng(0)
    is_case = np.arange(300) < 60
    wards = np.array(["East", "West", "North"] * 100, object)
    wards[:60] = ["East"] * 3 + ["West"] * 21 + ["North"] * 36
    table = pd.DataFrame({"Ward": wards, "y": is_case})
    table = table.assign(**{name: generator.normal(9 + is_case) for name in ("ALT", "AST", "GGT")})
    found = li.run_study(table, "y", subgroups=["Ward"], **QUICK)
    counts = found.cohort_table().set_index("level").loc[["East", "West", "North"]]
    assert counts["positive_n"].fillna(-1).tolist() == [-1, -1, 36]
    assert counts["negative_n"].tolist() == [80, 80, 80]
    page = found.report(tmp_path / "r.html").read_text("utf-8")
    lines = [
        re.findall(r"<td>(.*?)</td>", row)[:2]
        for row in re.findall(r"(?s)(?:Ward: |>)East<.*?</tr>", page)
    ]
    assert lines == [["83", "–"], ["83 (28%)", "–"]]


def test_the_export_that_was_read_is_never_overwritten(tmp_path):
    export, link = tmp_path / "export.csv", tmp_path / "link.csv"
    mixed_table(160, 40, 0.05, 0).to_csv(export, index=False)
    (link.hardlink_to if os.name == "nt" else link.symlink_to)(export)  # No privilege is needed.
    before, table = export.read_bytes(), li.read_table(export)
    found = li.run_study(table, "y", **QUICK)
    model = found.final_model()
    writers = [found.report, found.save, model.save, table.save, model.evaluate(export).report]
    for write in [*writers, lambda path: li.write_table(model.score_table(export), path)]:
        for path in (export, link):
            with pytest.raises(InputError, match="would overwrite"):
                write(path)
    assert export.read_bytes() == before


def test_a_table_that_we_wrote_can_be_written_again(tmp_path):
    rows = mixed_table(60, 20, 0.05, 0)
    for length in (50, 60):
        table = li.read_table(li.write_table(rows[:length], tmp_path / "rows.csv"))
        assert len(li.read_table(table.save(tmp_path / "clean.csv")).data) == length
    with pytest.raises(InputError, match="would overwrite"):
        table.save(tmp_path / "rows.csv")


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_saving_again_keeps_a_files_permissions_and_links(study, mode, tmp_path):
    path, link = study.save(tmp_path / "a.study"), tmp_path / "latest"
    path.chmod(mode)
    link.symlink_to(path)
    study.save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == mode
