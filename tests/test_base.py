"""The shared base: streams, column kinds, neighbours and files."""

import ast
import pickle
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from tables_for_tests import mixed_table, split_outcome

import labimbalance as li
from labimbalance._core.columns import Columns
from labimbalance._core.files import write_atomically
from labimbalance._numeric.neighbours import nearest, squared_distance_factors
from labimbalance._numeric.streams import new_stream, sample, stream_from_key, uniform

seeds = st.integers(0, 2**32 - 1)


def test_importing_loads_no_heavy_library():
    code = "import sys, labimbalance.cli; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"rpy2", "numba", "sklearn", "pandas", "matplotlib"}


def test_scoring_loads_no_library_of_reports():
    code = "import sys, labimbalance as li; li.load_model; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"matplotlib", "docx", "openpyxl", "statsmodels", "scipy.signal"}


def test_a_stream_is_numpys_mersenne_twister():
    reference = np.random.MT19937(5)
    reference.state = {
        "bit_generator": "MT19937",
        "state": {"key": (key := reference.state["state"]["key"]), "pos": 624},
    }
    stream = stream_from_key(key)
    assert [uniform(stream) for _ in range(2000)] == list(reference.random_raw(2000) / 2**32)


@given(seeds, st.integers(1, 70_000), st.floats(0, 1))
def test_a_sample_without_replacement_has_no_repeats(seed, n, share):
    drawn = sample(new_stream(seed), n, int(n * share), False)
    assert len(set(drawn)) == int(n * share)
    assert ((drawn >= 0) & (drawn < n)).all()


@given(seeds)
def test_a_table_survives_the_trip_through_a_matrix(seed):
    X, _ = split_outcome(mixed_table(30, 5, gaps=0.2, seed=seed))
    columns = Columns.of(X)
    pd.testing.assert_frame_equal(columns.decode(columns.encode(X), X.index), X)


@given(seeds, st.integers(1, 8))
def test_nearest_agrees_with_a_full_sort(seed, k):
    points = np.random.default_rng(seed).integers(0, 6, (60, 3)) / 10
    expected = cdist(points, points, "sqeuclidean").round(9).argsort(axis=1, kind="stable")[:, :k]
    assert (nearest(*squared_distance_factors(points, points), k) == expected).all()


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (np.inf, "'urea', row P7, holds infinity"),
        (np.nan, "'urea', row P7, is empty"),
        ("QNS", "'urea'.*P7.*'QNS'"),
    ],
)
def test_an_unusable_cell_is_named(cell, message):
    X, y = split_outcome(mixed_table().rename(index="P{}".format))
    X["urea"] = X["urea"].astype(object)
    X.loc["P7", "urea"] = cell
    with pytest.raises(li.InputError, match=message):
        li.models.SVM().fit(X, y)


def test_categories_match_by_label_and_an_unseen_one_is_named():
    X, y = split_outcome(mixed_table())
    model = li.models.SVM().fit(X, y)
    reordered = X.assign(ward=X["ward"].cat.reorder_categories(["liver", "GP", "ED"]))
    for same in (reordered, X.astype({"ward": "str"})):
        np.testing.assert_array_equal(model.decision_function(same), model.decision_function(X))
    with pytest.raises(li.InputError, match=r"'ward'.*'ICU'"):
        model.predict(X.assign(ward="ICU"))


def test_arrow_columns_are_read_like_any_other():
    X, y = split_outcome(mixed_table().drop(columns="protein").astype({"ward": "str"}))
    arrow = X.convert_dtypes(dtype_backend="pyarrow")
    first, second = (li.models.SVM().fit(t, y).decision_function(t) for t in (X, arrow))
    np.testing.assert_array_equal(first, second)


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    target = write_atomically(tmp_path / "report.html", b"old")
    with pytest.raises(TypeError):
        write_atomically(target, "not bytes")
    assert target.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [target]


def test_an_error_carries_its_parts_even_to_another_process():
    table = mixed_table().assign(y=lambda t: np.where(t["y"], "Ill", "Well"))
    with pytest.raises(li.InputError) as raised:
        li.tables.prepare_cohort(table, "y")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.argument, error.column) == ("positive", "y")
    assert error.remedy.startswith("Give positive= as")
    assert str(error) == f"{error.cause} {error.remedy}"


def test_folders_are_small_and_imports_stand_at_the_top():
    package = Path(li.__file__).parent
    sizes = Counter(file.parent for file in package.rglob("*.*") if file.suffix in (".py", ".html"))
    assert max(sizes.values()) <= 20
    hidden = [
        (file.name, function.name)
        for file in package.rglob("*.py")
        for function in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(function, ast.FunctionDef) and file.parent.name != "cli"
        for node in ast.walk(function)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("labimbalance")
    ]
    assert len(hidden) <= 3, hidden
