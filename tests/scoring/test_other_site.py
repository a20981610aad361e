import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labimbalance as li
from labimbalance.cli import main
from labimbalance.tables.cells.units import decimal_factor

QUICK = {"recipes": li.Recipe(model="logistic"), "cv": 2, "progress": False}


def simulated(n, seed):
    rng = np.random.default_rng(seed)
    y = rng.random(n) < 0.2
    return pd.DataFrame(
        {
            "Sex": rng.choice(["F", "M"], n),
            "ALT": np.exp(rng.normal(3.2 + 0.5 * y, 0.5)).round(),
            "AST": np.exp(rng.normal(3.1 + 0.3 * y, 0.4)).round(),
            "Creatinine (umol/L)": np.exp(rng.normal(4.3 + 0.1 * y, 0.2)).round(),
            "Haemoglobin": rng.normal(14 - y, 1.3).round(1),
            "Marker (mg/L)": np.exp(rng.normal(2 + 0.3 * y, 0.5)).round(1),
            "Index": rng.normal(50 + y, 5).round(1),
            "y": y.astype(int),
        }
    ).rename(columns={"Index": "Other"})


@pytest.fixture(scope="module")
def model():
    return li.run_study(simulated(1500, 0), "y", **QUICK).final_model()


@pytest.fixture(scope="module")
def ours():
    return simulated(200, 1)


def same_risks(model, ours, theirs, **options):
    found = model.score_table(theirs, **options)["risk"]
    np.testing.assert_allclose(found, model.predict_risk(ours), rtol=2e-3)


def test_a_file_with_other_headings_and_units_gets_the_same_risks(model, ours, tmp_path):
    theirs = pd.DataFrame(
        {
            "Sexo": ours["Sex"],
            "TGP": ours["ALT"],
            "TGO": ours["AST"],
            "Creatinina": ours["Creatinine (umol/L)"] / 88.42,
            "Hb (g/L)": ours["Haemoglobin"] * 10,
            "Marcador (mg/dL)": ours["Marker (mg/L)"] / 10,
            "Outro": ours["Other"] / 3,
        }
    )
    path = tmp_path / "theirs.csv"
    path.write_bytes(
        f"Hospital export;\n\n{theirs.to_csv(sep=';', decimal=',', index=False)}".encode()
    )
    columns = dict(
        zip(theirs, ["sex", "ALT", "AST", "Creatinine", *ours.columns[4:7]], strict=True)
    )
    units = {"creatinina": "mg/dL", "Hb": "g/L", "Outro": 3}
    for source in theirs, path, li.read_table(path):
        same_risks(model, ours, source, columns=columns, units=units)

    saved, scores = model.save(tmp_path / "model"), tmp_path / "scores.csv"
    flags = [
        f"--{k}={a}={b}" for k, x in [("columns", columns), ("units", units)] for a, b in x.items()
    ]
    assert main(["score", str(saved), str(path), "-o", str(scores), *flags]) == 0
    np.testing.assert_allclose(pd.read_csv(scores)["risk"], model.predict_risk(ours), rtol=2e-3)


def test_swapped_headings_and_a_rival_of_the_same_name(model, ours):
    swap = {"ALT": "AST", "AST": "ALT"}
    same_risks(model, ours, ours.rename(columns=swap), columns=swap)
    same_risks(model, ours, ours.assign(Real=ours["ALT"], ALT=1.0), columns={"Real": "ALT"})


def test_units_in_cells_and_censored_results_are_converted(model, ours):
    ours = ours.assign(Haemoglobin=ours["Haemoglobin"].clip(lower=12))
    cells = [f"{'<' * (x == 12)}{10 * x:.0f} g/L" for x in ours["Haemoglobin"]]
    same_risks(model, ours, ours.assign(Haemoglobin=cells), units={"Haemoglobin": "g/L"})


def test_a_wrong_unit_is_still_noticed(model, ours):
    with pytest.raises(li.InputError, match="'Haemoglobin' seems to have changed its unit"):
        model.score_table(ours, units={"Haemoglobin": "g/L"})


def test_the_outcome_can_be_paired_too(model, ours):
    found = model.evaluate(ours.rename(columns={"y": "PCR"}), columns={"PCR": "y"})
    pd.testing.assert_frame_equal(found.metrics, model.evaluate(ours).metrics)


def test_a_missing_column_is_suggested_from_the_schemas(model, ours):
    theirs = ours.rename(columns={"ALT": "SGPT", "Haemoglobin": "HGB"})
    with pytest.raises(li.InputError, match=r"columns={'SGPT': 'ALT', 'HGB': 'Haemoglobin'}"):
        model.score_table(theirs)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"columns": {"AST": "TGO"}}, "wrong way round"),
        ({"columns": {"TGO": "ATS"}}, "no training column 'ATS'. Did you mean 'AST'"),
        ({"columns": {"TGOO": "AST"}}, "no column 'TGOO'. Did you mean 'TGO'"),
        ({"columns": {"TGO": "AST", "ALT": "AST"}}, "both 'TGO' and 'ALT'"),
        ({"columns": ["TGO"]}, "must be a dict"),
        ({"units": {"Other": "mg/dL"}}, "does not settle.*units={'Other': 1}"),
        ({"units": {"Marker": "mmol/L"}}, "but the table says mg/L"),
        ({"units": {"Sex": 2}}, "category"),
        ({"units": {"ALT": 0}}, "or a factor"),
        ({"units": {"y": 2}}, "the outcome"),
    ],
)
def test_what_is_unclear_is_refused(model, ours, options, words):
    with pytest.raises(li.InputError, match=words):
        model.score_table(ours.rename(columns={"AST": "TGO"}), **options)


PREFIXES = st.sampled_from([("", 0), ("d", -1), ("m", -3), ("u", -6), ("n", -9)])


@given(PREFIXES, PREFIXES, PREFIXES, PREFIXES)
def test_prefixes_give_a_power_of_ten(a, b, c, d):
    factor = decimal_factor(f"{a[0]}mol/{b[0]}L", f"{c[0]}mol/{d[0]}L")
    assert factor == pytest.approx(10.0 ** (a[1] - b[1] - c[1] + d[1]))
    assert decimal_factor(f"{a[0]}mol/L", f"{c[0]}g/L") is None


def test_a_test_that_the_site_does_not_do(model, tmp_path, monkeypatch):
    table = simulated(800, 2)
    theirs, blank = table.drop(columns=["ALT", "Sex"]), table.assign(ALT=np.nan, Sex=None)
    with pytest.raises(li.InputError, match="name it in without"):
        model.score_table(theirs)
    site = {"without": ["alt", "Sex"]}
    same_risks(model, blank, theirs, **site)
    assert (model.score_table(theirs, **site)["call"] == "Incomplete").any()
    local = model.recalibrate(theirs, method="intercept", **site)
    scores = local.score_table(theirs, **site)
    assert set(scores["call"]) == {"0", "1"}
    assert scores["risk"].sum() == pytest.approx(table["y"].sum())
    assert "all lack Sex, ALT" in local.cautions[-1]
    monkeypatch.chdir(tmp_path)
    theirs.to_csv("theirs.csv", index=False)
    local.save("m.model")
    assert main(["score", "m.model", "theirs.csv", "--without", "ALT", "Sex", "-o", "s.csv"]) == 0
    np.testing.assert_allclose(pd.read_csv("s.csv")["risk"], scores["risk"], atol=1e-4)


def test_a_paired_column_still_goes_by_the_sites_heading(model, ours):
    theirs = ours.rename(columns={"y": "Resultado"})
    found = model.evaluate(theirs, columns={"Resultado": "y"}, outcome="Resultado")
    assert found.metrics.equals(model.evaluate(ours).metrics)


def test_a_new_word_for_a_case_is_not_taken_for_a_negative():
    table = simulated(400, 3)
    words = table.assign(y=np.where(table["y"], "Cirrhosis", "Healthy"))
    model = li.run_study(words, "y", positive="Cirrhosis", **QUICK).final_model()
    words.loc[words.index[table["y"] == 1][:30], "y"] = "Child-Pugh B"
    found = model.evaluate(words)
    assert found.rows_left_out == {"outcome not recognised": 30}
    assert (found.predictions["truth"] == "Healthy").sum() == (table["y"] == 0).sum()
    with pytest.raises(li.InputError, match="as in training: 'Healthy', 'Cirrhosis'"):
        model.evaluate(table.assign(y=np.where(table["y"], "Doente", "Saudavel")))
