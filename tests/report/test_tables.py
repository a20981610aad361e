import docx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from statsmodels.formula.api import logit

import labimbalance as li
from labimbalance.study.privacy import suppressed_in_table
from labimbalance.tables.display_names import display_names


def cells(path):
    return [[cell.text for cell in row.cells] for row in docx.Document(path).tables[0].rows]


@pytest.fixture(scope="module")
def patients():
    """Simulated."""
    random = np.random.default_rng(0)
    is_ill = np.arange(300) < 60
    table = pd.DataFrame(
        {
            "MRN": [f"ZQ{7000 + i}" for i in range(300)],
            "alt_U_L": random.normal(40 + 12 * is_ill, 9).round(1),
            "sex": np.where(random.random(300) < 0.4 + 0.2 * is_ill, "Male", "Female"),
            "ward": random.choice(["A", "B", "C"], 300),
            "result": np.where(is_ill, "Positive", "Negative"),
        }
    )
    table.loc[50:79, "alt_U_L"] = np.nan
    return table


def test_table_one_has_overall_missing_and_standardised_differences(patients):
    table = li.table_one(patients, by="result")
    assert list(table) == [
        *["Overall (N = 300)", "Negative (N = 240)", "Positive (N = 60)", "SMD", "p-value"]
    ]
    well, ill = (rows["alt_U_L"].dropna() for _, rows in patients.groupby("result"))
    quartiles = "{:.3g} ({:.3g} to {:.3g})".format(*ill.quantile([0.5, 0.25, 0.75]))
    difference = (ill.mean() - well.mean()) / np.sqrt((ill.var() + well.var()) / 2)
    rows = dict(zip(table.index, table.to_numpy().tolist(), strict=True))
    assert rows["ALT, U/L", ""][2:] == [quartiles, f"{difference:.2f}", "<0.001"]
    assert rows["ALT, U/L", "Missing"] == ["30", "20", "10", "", ""]
    p, q = (patients["sex"] == "Male").groupby(patients["result"]).mean()
    assert rows["Sex", "Male"][2] == f"{60 * q:.0f} ({q:.0%})"
    assert rows["Sex", ""][3] == f"{abs(p - q) / np.sqrt((p * (1 - p) + q * (1 - q)) / 2):.2f}"
    a, b = pd.crosstab(patients["result"], patients["ward"], normalize="index").to_numpy()[:, 1:]
    covariance = (np.diag(a + b) - np.outer(a, a) - np.outer(b, b)) / 2
    assert rows["Ward", ""][3] == f"{np.sqrt((a - b) @ np.linalg.solve(covariance, a - b)):.2f}"
    assert "MRN" not in table.to_string()


def test_table_one_takes_means_labels_and_each_patient_once(patients):
    table = li.table_one(
        pd.concat([patients, patients]), "sex", means="ALT_U_L", labels={"alt_U_L": "Enzyme"}
    )
    first, second = (rows["alt_U_L"].dropna() for _, rows in patients.groupby("sex"))
    assert (table.index[0], table.columns[0]) == (("Enzyme", ""), "Overall (N = 300)")
    assert table.iloc[0, 1] == f"{first.mean():.3g} ({first.std():.3g})"
    assert table.iloc[0, -1] == f"{stats.ttest_ind(first, second, equal_var=False).pvalue:.3f}"
    assert list(li.table_one(patients, columns="sex")) == ["Overall (N = 300)"]


def test_table_one_hides_small_counts_unless_told_not_to(patients):
    table = patients.assign(alt_U_L=patients["alt_U_L"].fillna(40).mask(patients.index < 2))
    assert li.table_one(table, "result").iloc[1, :3].tolist() == ["–", "0", "–"]
    assert li.table_one(table, "result", suppress=False).iloc[1, :3].tolist() == ["2", "0", "2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "reslut"}, "Did you mean 'result'"),
        ({"by": "alt_U_L"}, "2 to 20 groups"),
        ({"columns": "MRN", "patient_id": False}, "cannot be described"),
        ({"means": "ward"}, "is a category"),
    ],
)
def test_table_one_names_what_it_cannot_use(patients, options, message):
    with pytest.raises(li.InputError, match=message):
        li.table_one(patients, **options)


@given(arrays(int, st.tuples(st.integers(2, 4), st.integers(2, 4)), elements=st.integers(0, 30)))
def test_no_hidden_count_is_alone_in_its_row_or_column(counts):
    counts = np.column_stack([counts.sum(axis=1), counts])
    hidden = suppressed_in_table(counts)
    assert hidden[(counts > 0) & (counts < 5)].all()
    for values, hides in [*zip(counts, hidden, strict=True), *zip(counts.T, hidden.T, strict=True)]:
        assert hides.sum() != 1 or np.count_nonzero(values) == 1


def test_table_one_goes_into_word_with_its_levels_and_footnote(patients, tmp_path):
    path = li.write_table(li.table_one(patients, "result"), tmp_path / "one.docx")
    assert [row[0] for row in cells(path)][:5] == [
        *["Characteristic", "ALT, U/L", "Missing", "Sex", "Female"]
    ]
    assert "Mann-Whitney" in docx.Document(path).paragraphs[-1].text


def test_pooled_odds_ratios_keep_their_terms_in_every_format(patients, tmp_path):
    table = patients.assign(case=(patients["result"] == "Positive").astype(int))
    fits = [
        logit("case ~ alt_U_L + sex", table.fillna({"alt_U_L": value})).fit(disp=False)
        for value in (40, 42, 44)
    ]
    plain, ratios = li.impute.pool(fits), li.impute.pool(fits, exponentiate=True)
    ends = ["estimate", "low", "high"]
    np.testing.assert_allclose(ratios[ends], np.exp(plain[ends]))
    pd.testing.assert_frame_equal(ratios.drop(columns=ends), plain.drop(columns=ends))
    terms = ["Intercept", "sex[T.Male]", "alt_U_L"]
    assert pd.read_csv(li.write_table(ratios, tmp_path / "a.csv"))["term"].tolist() == terms
    assert (
        pd.read_excel(li.write_table(ratios, tmp_path / "a.xlsx"), engine="openpyxl")[
            "term"
        ].tolist()
        == terms
    )
    written = cells(li.write_table(ratios, tmp_path / "a.docx"))
    assert [row[0] for row in written[1:]] == terms
    assert written[3][written[0].index("p_value")] == "<0.001"
    assert li.stats.interval_text(ratios).loc["alt_U_L", "p_value"] == "<0.001"
    paper = cells(li.write_table(li.impute.coefficient_table(ratios), tmp_path / "b.docx"))
    estimate, low, high = (f"{value:.2f}" for value in ratios.loc["alt_U_L", ends])
    assert paper[0] == ["Characteristic", "Odds ratio", "95% CI", "p-value"]
    assert paper[1][0] == "sex: Male"
    assert paper[2] == ["alt_U_L", estimate, f"{low} to {high}", "<0.001"]
    ratios.loc["alt_U_L", ends] = 0.99755, 0.9957, 0.99941
    slight = li.impute.coefficient_table(ratios).loc["alt_U_L"].tolist()
    assert slight[:2] == ["0.998", "0.996 to 0.999"]


def test_only_an_index_that_says_something_is_written(patients, tmp_path):
    def headings(frame, **options):
        path = li.write_table(frame, tmp_path / "a.csv", **options)
        return path.read_text("utf-8-sig").splitlines()[0].split(",")

    table = patients[["MRN", "sex"]]
    for same in (table[::2], table.set_index("MRN"), table.set_index("MRN", drop=False)):
        assert headings(same) == ["MRN", "sex"]
    assert headings(table.set_index("MRN"), index=False) == ["sex"]
    assert headings(table.describe()) == ["", "MRN", "sex"]
    grouped = patients.groupby(["sex", "ward"]).agg({"alt_U_L": ["min", "max"]})
    assert headings(grouped) == ["sex", "ward", "alt_U_L min", "alt_U_L max"]
    assert headings(table.set_index([["a"] * len(table), table.index])) == ["", "", "MRN", "sex"]


def test_a_workbook_takes_characters_that_xml_forbids(tmp_path):
    path = li.write_table(pd.DataFrame({"a\ufffeb": ["c\x00\uffffd"]}), tmp_path / "a.xlsx")
    assert pd.read_excel(path, engine="openpyxl").to_dict("list") == {"a b": ["c  d"]}


def test_word_keeps_text_as_text_and_results_as_typed(tmp_path):
    table = pd.DataFrame(
        {"<b>Note": ["<i>a</i> & \x01b", None], "P": [0.0004, 1234.56], "x": [1 / 3, -2000 / 3]}
    )
    assert cells(li.write_table(table, tmp_path / "a.docx")) == [
        ["<b>Note", "P", "x"],
        ["<i>a</i> & b", "0.0004", "0.333"],
        ["", "1234.56", "−666.7"],
    ]
    with pytest.raises(li.InputError, match="63 columns"):
        li.write_table(pd.DataFrame(np.zeros((2, 64))), tmp_path / "a.docx")


def test_headings_become_names_with_units():
    expected = {
        "basophils_10e9_L": "Basophils, 10⁹/L",
        "alt_U_L": "ALT, U/L",
        "urate_umol_L": "Urate, µmol/L",
        "rdw_pct": "RDW, %",
        "anti_hcv": "Anti-HCV",
        "AGE": "Age",
        "CA": "CA",
        "BloodCulture": "Blood culture",
        "eGFR (mL/min/1.73m2)": "eGFR, mL/min/1.73m²",
        "β2 microglobulin": "β2 microglobulin",
        "at_rest": "at_rest",
        "at rest": "at rest",
    }
    found = display_names(dict.fromkeys(expected))
    assert {heading: str(name) for heading, name in found.items()} == expected
    schema = li.tables.load_schema({"fields": [{"name": "GBIL", "title": "Bilirubin"}]})
    assert str(display_names({"GBIL": "mg/dL"}, schema)["GBIL"]) == "Bilirubin, mg/dL"
