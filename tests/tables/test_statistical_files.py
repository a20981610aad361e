"""Files that R and haven write at test time, from simulated rows."""

import sqlite3
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labimbalance as li
from labimbalance.tables.io.statistical.variables import Variable

WRITE = """
library(haven); set.seed(1); n <- 120; at <- function(name) file.path(folder, name)
d <- data.frame(
  mrn = sprintf("%05d", 1:n), alt = c(1.5, NA, round(rlnorm(n - 2, 3), 1)),
  ward = factor(rep(c("Renal", NA, "Émergency", "Day"), n / 4), c("Renal", "Émergency", "Day")),
  grade = ordered(rep(c("slight", "gross"), n / 2), c("slight", "gross")),
  born = as.Date("1950-03-04") + c(0, NA, 2:(n - 1)),
  taken = as.POSIXct("2024-01-02 08:30:00", "Australia/Sydney") + c(0, NA, 2:(n - 1)),
  pain = labelled(sample(0:10, n, TRUE), c(none = 0L, worst = 10L)),
  crp = labelled(c(0.5, 777, round(runif(n - 2, 2, 90))), c("<1" = 0.5, "Sample lost" = 777)))
d$y <- labelled(as.numeric(d$pain + rnorm(n) > 7), c(Negative = 0, Positive = 1))
sex <- rep(c(2, 9, 1, 1), n / 4)
spss <- d
spss$sex <- labelled_spss(sex, c(Male = 1, Female = 2, Withheld = 9), na_range = c(8, 9))
d$sex <- labelled(replace(sex, sex == 9, tagged_na("a")),
                  c(Male = 1, Female = 2, Withheld = tagged_na("a")))
write_sav(spss, at("d.sav")); write_sav(spss, at("d.zsav"), compress = "zsav")
saveRDS(spss, at("spss.rds"), compress = "bzip2"); saveRDS(d, at("ascii.rds"), ascii = TRUE)
saveRDS(tibble::as_tibble(d), at("tibble.rds")); saveRDS(d, at("old.rds"), version = 2)
helper <- function(x) x; fit <- lm(alt ~ ward, d); codes <- data.frame(code = 1:3)
save(helper, d, fit, file = at("one.RData"), compress = "xz")
save(codes, d, file = at("two.RData"))
saveRDS(fit, at("fit.rds")); saveRDS(mtcars[3:1, ], at("named.rds"))
saveRDS(data.frame(a = 1:2, b = I(list(1, 2:3))), at("nested.rds"))
d$crp <- labelled(c(777, 777, d$crp[-(1:2)]), c("Sample lost" = 777))  # Stata labels whole numbers.
write_dta(d, at("d.dta")); saveRDS(d, at("zstd.rds"), compress = "zstd")
write_dta(d[c(which(d$pain == 0)[2], which(d$pain == 10)[2]), ], at("ends.dta"))
odd <- d; odd$sex[1:60] <- 3; write_dta(odd, at("odd.dta"))
sas <- zap_labels(d[c("mrn", "alt", "born", "taken")]); sas$alt[2] <- tagged_na("A")
write_xpt(sas, at("d.xpt")); suppressWarnings(write_sas(sas, at("d.sas7bdat"))); 1
"""
QUICK = {
    "recipes": li.Recipe(model="logistic"),
    "cv": 2,
    "n_jobs": 1,
    "progress": False,
    "imprecision": None,
}
LABELLED = [
    "d.sav",
    "d.zsav",
    "d.dta",
    "spss.rds",
    "ascii.rds",
    "tibble.rds",
    "old.rds",
    "one.RData",
]


@pytest.fixture(scope="module")
def folder(live_r, tmp_path_factory):
    folder = tmp_path_factory.mktemp("statistical")
    code = WRITE.replace("É", "\\u00c9")
    live_r.run(f"folder <- {str(folder)!r}\n{code}")
    return folder


@pytest.mark.parametrize("name", [*LABELLED, "zstd.rds", "d.xpt", "d.sas7bdat"])
def test_numbers_ids_dates_and_missing_values(folder, name):
    data = li.read_table(folder / name).data
    assert data["mrn"][0] == "00001"
    assert data["alt"][0] == 1.5
    assert data["born"][0] == pd.Timestamp("1950-03-04")
    assert data["taken"][0] == pd.Timestamp("2024-01-02 08:30")
    assert data[["alt", "born", "taken"]].isna().apply(np.flatnonzero).to_numpy().tolist() == [
        [1] * 3
    ]


@pytest.mark.parametrize("name", LABELLED)
def test_labels_and_their_order(folder, name):
    data = li.read_table(folder / name).data
    assert data["ward"].cat.categories.tolist() == ["Renal", "Émergency", "Day"]
    assert data["grade"].cat.categories.tolist() == ["slight", "gross"]
    assert not data["ward"].cat.ordered
    assert data["grade"].cat.ordered == (name != "d.dta")  # Stata does not record it.
    assert data["sex"].cat.categories.tolist() == ["Male", "Female"]
    assert data["sex"][:4].cat.codes.tolist() == [1, -1, 0, 0]
    assert sorted(set(data["pain"])) == list(range(11))
    assert data["crp"][:2].fillna(-1).tolist() == [-1 if name == "d.dta" else 1, -1]


def test_declared_missing_values_are_logged(folder):
    changes = li.read_table(folder / "d.sav").changes
    assert changes.query("change == 'declared missing'")[["column", "cells"]].values.tolist() == [
        ["sex", 30]
    ]


def test_objects_in_r_files(folder):
    with pytest.raises(li.InputError, match=r"several data frames: 'codes', 'd'.*sheet="):
        li.read_table(folder / "two.RData")
    assert li.read_table(folder / "two.RData", sheet="codes").data.shape == (3, 1)
    assert len(li.read_table(folder / "two.RData", sheet=1).data) == 120
    assert li.read_table(folder / "named.rds").data["row names"][0] == "Datsun 710"
    for name, options, message in [
        ("two.RData", {"sheet": "code"}, "Did you mean 'codes'"),
        ("fit.rds", {}, "holds no data frame"),
        ("nested.rds", {}, "'b' is a list or a matrix"),
    ]:
        with pytest.raises(li.InputError, match=message):
            li.read_table(folder / name, **options)


def test_scoring_reads_labels_as_training_did(folder):
    study = li.run_study(folder / "d.sav", "y", exclude=["crp", "grade"], **QUICK)
    model = study.final_model()
    table = li.read_table(folder / "d.sav").data
    risks = model.predict_risk(table)
    for name in ("d.dta", "tibble.rds", "two.RData"):
        assert model.predict_risk(folder / name) == pytest.approx(risks, nan_ok=True)
    # Alone, these two rows' labels cover their values; and a new code leaves half unlabelled.
    ends = [np.flatnonzero(table["pain"] == end)[1] for end in (0, 10)]
    assert model.predict_risk(folder / "ends.dta") == pytest.approx(risks[ends])
    assert model.predict_risk(folder / "odd.dta")[60:] == pytest.approx(risks[60:])
    assert len(model.evaluate(folder / "d.dta").predictions) == len(study.predictions)


def test_a_model_reads_the_codes_behind_its_labels(tmp_path):
    """No is 1 here, where it would otherwise be taken for Yes."""
    rng = np.random.default_rng(0)
    codes = pd.DataFrame(
        {
            "smokes": rng.integers(1, 3, 90),
            "pain": rng.integers(0, 11, 90),
            "kg": rng.normal(80, 9, 90),
        }
    ).astype(float)
    codes["y"] = 1.0 * (codes["pain"] + 4 * codes["smokes"] + rng.normal(size=90) < 13)
    codes.loc[:2, "kg"], codes.loc[3, "pain"] = [998, 999, 777], 10
    labels = {
        "smokes": {1: "No", 2: "Yes"}, "pain": {0: "none", 10: "worst"},
        "kg": {777: "Not done"}, "y": {0: "Positive", 1: "Negative"},
    }  # fmt: skip
    for name, rows in ("all.sav", codes), ("one.sav", codes[3:4]):
        pyreadstat.write_sav(
            rows, tmp_path / name, variable_value_labels=labels,
            missing_ranges={"kg": [{"lo": 900, "hi": 999}]},
        )  # fmt: skip
    study = li.run_study(tmp_path / "all.sav", "y", **QUICK)
    model = li.load_model(study.final_model().save(tmp_path / "a.model"))
    risks = model.predict_risk(tmp_path / "all.sav")
    for table in codes, li.write_table(codes, tmp_path / "codes.csv"):
        assert model.predict_risk(table) == pytest.approx(risks)
    assert model.predict_risk(li.read_table(tmp_path / "one.sav")) == pytest.approx(risks[3:4])
    assert model.predict_risk(codes.assign(smokes=codes["smokes"] == 2)) == pytest.approx(risks)
    truth = model.evaluate(codes).predictions["truth"]
    assert truth.tolist() == codes["y"].map(labels["y"]).tolist()
    with closing(sqlite3.connect(":memory:")) as lis:
        codes.astype({"smokes": int}).astype({"smokes": str}).to_sql("results", lis)
        model.export(tmp_path / "a.sql")
        in_sql = pd.read_sql((tmp_path / "a.sql").read_text(encoding="utf-8"), lis)
    assert in_sql["risk"].to_numpy() == pytest.approx(risks)


@pytest.mark.parametrize(
    ("amounts", "code", "is_amount"),
    [([40, 1200], 999, False), ([-5, 3], -88, False), ([0, 98], 99, True), ([-8, 8], -9, True)],
)
def test_a_labelled_code_is_an_amount_only_at_the_end_of_a_scale(amounts, code, is_amount):
    column = Variable(pd.Series([*amounts, code], dtype=float), {code: "Unsure"}).column()
    assert column[2] == (code if is_amount else "Unsure")


@pytest.mark.parametrize("dtype", ["int64", "Int64"])
def test_ids_too_long_for_a_float_stay_apart(dtype):
    table = li.simulate_hepatitis(200, 50)[["ALT (U/L)", "Age (years)", "HBsAg"]]
    table["key"] = pd.array(12_345_678_901_234_567 + np.arange(200) // 2, dtype)
    cohort = li.tables.prepare_cohort(table, "HBsAg", patient_id="key")
    assert len(set(cohort.patients)) == table["key"][cohort.kept].nunique()


def test_the_order_of_unordered_levels_changes_no_result():
    table = li.simulate_hepatitis(200, 50)[["Sex", "Age (years)", "HBsAg"]]
    chosen = table.astype({"Sex": pd.CategoricalDtype(["Male", "Female"])})
    assert li.read_table(chosen).data["Sex"].cat.categories.tolist() == ["Male", "Female"]
    found, wanted = (li.tables.prepare_cohort(x, "HBsAg").predictors for x in (chosen, table))
    pd.testing.assert_frame_equal(found, wanted)


@pytest.mark.parametrize(
    "name", ["d.sav", "d.dta", "d.xpt", "d.sas7bdat", "ascii.rds", "zstd.rds", "one.RData"]
)
def test_a_damaged_file_is_named(folder, name, tmp_path):
    whole = (folder / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    with pytest.raises(li.InputError, match=f"{name}' .*cannot be read"):
        li.read_table(tmp_path / name)


def test_without_the_extra_the_install_command_is_given(tmp_path, monkeypatch):
    pd.DataFrame({"ALT": [1.5]}).to_stata(tmp_path / "a.dta")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(li.InputError, match=r'Stata.*pip install "\.\[statistics-files'):
        li.read_table(tmp_path / "a.dta")


@given(st.lists(st.integers(0, 6), min_size=1), st.sets(st.integers(0, 6), min_size=1))
def test_labels_lose_no_value_that_is_not_declared_missing(values, labelled):
    stored = pd.Series(values, dtype=float)
    column = Variable(stored, {code: f"level {code}" for code in labelled}, [(6, 6)]).column()
    assert column.isna().equals(stored == 6)
    assert pd.factorize(column)[0].tolist() == pd.factorize(stored.mask(stored == 6))[0].tolist()


def test_rs_own_na_in_a_dataframe_costs_no_other_value():
    values = np.array([1.5, 0, 3, 4])
    values.view(np.uint64)[1] = 0x7FF00000000007A2
    read = li.read_table(pd.DataFrame({"alt": values, "ward": list("abab")})).data["alt"]
    assert read.fillna(-1).tolist() == [1.5, -1, 3, 4]
