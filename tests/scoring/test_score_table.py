import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables_for_tests import mixed_table

import labimbalance as li
from labimbalance import Recipe
from labimbalance._core.frames import TEXT

CREATININE = "Creatinine (umol/L)"


def export(n_rows=400, seed=0):
    rng = np.random.default_rng(seed + 100)
    table = mixed_table(n_rows, n_rows // 5, seed=seed)
    added = {
        CREATININE: np.round(rng.lognormal(4.4, 0.3, n_rows)),
        "Bilirubin": np.round(rng.lognormal(2.3, 0.5, n_rows), 1).clip(0.1),
        "SG": np.round(rng.uniform(1.002, 1.03, n_rows), 3),
        "Smoker": rng.choice(["Yes", "No"], n_rows),
        "MRN": [f"{i // 2:05}" for i in range(n_rows)],
        "y": np.where(table["y"], "Reactive", "Non-reactive"),
    }
    table = table.assign(**added).astype({"ward": TEXT, "protein": TEXT})
    table.loc[0, "Bilirubin"] = 0.0
    return table


def fit(data, recipe=None, **options):
    recipe = recipe or Recipe(model="logistic")
    options = {"patient_id": "MRN", "cv": 2, "progress": False} | options
    return li.run_study(data, "y", recipes=recipe, **options).final_model()


@pytest.fixture(scope="module")
def model():
    return fit(li.read_table(export(), censored="half", missing=[8888]))


@pytest.fixture
def new():
    return export(40, 1)


def test_one_row_out_for_each_row_in(model, new):
    new.index = [f"r{i % 30}" for i in range(40)]
    before = new.copy()
    scores = model.score_table(new)
    assert list(scores) == ["MRN", "risk", "call", "note"]
    pd.testing.assert_series_equal(scores["MRN"], new["MRN"].astype(TEXT))
    pd.testing.assert_frame_equal(new, before)
    expected = np.where(scores["risk"] >= model.cutoff, "Reactive", "Non-reactive")
    assert list(scores["call"]) == list(expected)
    for other in (new[list(model.columns)].to_numpy().tolist(), li.read_table(new)):
        np.testing.assert_array_equal(model.predict_risk(other), scores["risk"])


def test_risks_are_calibrated_after_downsizing():
    final = fit(export(3000), Recipe(balance="downsize", model="logistic"), calibrate=False)
    assert final.predict_risk(export(3000, 1)).mean() == pytest.approx(0.2, abs=0.03)
    assert list(final.performance.index) == ["auc", "average_precision"]


@pytest.mark.parametrize("n_rows", [1, 2, 40])
@pytest.mark.parametrize("style", ["plain", "european", "titled", "xlsx"])
def test_files_as_users_save_them(model, new, n_rows, style, tmp_path):
    rows, path = new[:n_rows], tmp_path / "today.csv"
    expected = model.score_table(rows)
    rows = rows.iloc[:, ::-1].rename(columns=lambda name: f" {name.upper()}")
    if style == "xlsx":
        path = li.write_table(rows, tmp_path / "today.xlsx")
    else:
        marks = {"sep": ";", "decimal": ","} if style == "european" else {}
        text = rows.to_csv(index=False, lineterminator="\n", **marks)
        path.write_text(f"Daily export\n\n{text}\n\n" if style == "titled" else text, "utf-8")
    scores = model.score_table(path).rename(columns={"mrn": "MRN"})
    assert list(scores.pop("source_row") - (4 if style == "titled" else 2)) == list(range(n_rows))
    pd.testing.assert_frame_equal(scores, expected)


@pytest.mark.parametrize(
    ("column", "written", "meant"),
    [
        ("alt", "<8", 4.0),
        ("alt", "45 H", 45.0),
        ("alt", "1,200.0", 1200.0),
        ("alt", "8888", np.nan),
        ("alt", 8888, np.nan),
        ("alt", -99, np.nan),
        ("alt", "haemolysed", np.nan),
        ("SG", "1,020", 1.02),
        (CREATININE, "90 µmol/l", 90.0),
        ("male", "yes", 1.0),
        ("male", False, 0.0),
        ("Smoker", 1, "Yes"),
        ("Smoker", "n", "No"),
        ("ward", " LIVER", "liver"),
        ("protein", "2+", "++"),
    ],
)
def test_a_cell_means_the_same_alone_and_in_a_batch(model, new, column, written, meant):
    expected = model.score_table(new[:1].assign(**{column: meant}))
    batch = new.astype({column: object})
    batch.loc[0, column] = written
    for rows in (batch, batch[:1], new[:1].assign(**{column: written})):
        pd.testing.assert_frame_equal(model.score_table(rows)[:1], expected)


CELLS = ["", "7", "4,5", "1.234", "1,234", "<5", "QNS", "??x", "-99", "inf", "yes", "GP", "1e300"]


@given(st.lists(st.lists(st.sampled_from(CELLS), min_size=4, max_size=4), min_size=2, max_size=5))
def test_no_row_depends_on_another(model, cells):
    rows = export(10, 1)[: len(cells)]
    rows[["alt", "SG", "male", "ward"]] = cells
    together = model.score_table(rows, check_units=False)
    alone = pd.concat([model.score_table(rows[i : i + 1]) for i in range(len(rows))])
    pd.testing.assert_frame_equal(together, alone)


@pytest.mark.parametrize(
    ("column", "cell", "words"),
    [
        ("alt", None, "Missing"),
        ("alt", "see Dr Smith", "Unreadable"),
        ("alt", "1,200", "Unreadable"),
        ("alt", np.inf, "Impossible value"),
        ("ward", "ICU", "Category not seen in training"),
        ("male", 2, "Category not seen in training"),
    ],
)
def test_gaps_are_filled_and_noted(model, new, column, cell, words):
    scores = model.score_table(new.assign(**{column: cell}))
    assert scores["note"][1].endswith(f"{words}, so imputed: {column}.")
    np.testing.assert_array_equal(scores["risk"], model.predict_risk(new.assign(**{column: None})))
    assert scores["risk"].notna().all()


def test_a_recipe_without_an_imputer_still_fills_gaps(new):
    final = fit(export(), Recipe(impute=None))
    assert np.isfinite(final.predict_risk(new.assign(alt=np.nan))).all()


def test_a_row_of_age_and_sex_gets_a_reason(model, new, tmp_path):
    small = fit(export()[["age", "male", "alt", "MRN", "y"]])
    new.loc[1, new.columns.difference(["age", "male", "MRN", "ward"])] = np.nan
    new.loc[2] = np.nan
    (tmp_path / "new.csv").write_text(new.to_csv(index=False, lineterminator="\n\n"))
    for scores in (m.score_table(x) for m in (model, small) for x in (new, tmp_path / "new.csv")):
        assert list(scores.index[scores["risk"].isna()]) == [1, 2]
        assert scores["call"][1:3].isna().all()
        assert scores["note"][1:3].str.startswith("Not scored: too few results").all()
    assert model.score_table(new[2:3])["risk"].isna().all()


def test_only_the_columns_in_use_are_needed(new):
    selector = li.models.ForestSelector(2, n_estimators=30)
    final = fit(export(), Recipe(balance="downsize", select=selector, model="logistic"))
    assert len(final.columns) == 2
    assert list(final.score_table(new[list(final.columns)])) == ["risk", "call", "note"]
    filled_by_all = fit(export(), Recipe(impute="knn", select=selector))
    assert len(filled_by_all.columns) == 11


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns=["alt", "urea"]), "columns 'alt', 'urea'"),
        (lambda t: t.rename(columns={"sodium": "sodum"}), "Did you mean 'sodum'"),
        (lambda t: pd.concat([t, t["alt"]], axis=1), "'alt' could be any of"),
        (lambda t: t[:1].rename(columns={CREATININE: "creatinine_mg_dL"}), "Creatinine.*mg/dL"),
        (lambda t: t[:1].assign(**{CREATININE: "1.1 mg/dL"}), "Creatinine.*mg/dL"),
        (lambda t: t[:3].assign(**{CREATININE: t[CREATININE] / 88.4}), "Creatinine.*its unit"),
        (lambda t: t.assign(Bilirubin=t["Bilirubin"] / 17.1), "Bilirubin.*its unit"),
    ],
)
def test_a_missing_column_or_changed_unit_is_named(model, new, change, message):
    with pytest.raises(li.InputError, match=message):
        model.score_table(change(new))


def test_a_unit_row_is_checked(model, new, tmp_path):
    rows = new[:1].rename(columns={CREATININE: "Creatinine"})
    for unit in ("umol/L", "mg/dL"):
        units = pd.DataFrame([{"Creatinine": unit, "alt": "U/L"}])
        pd.concat([units, rows]).to_csv(tmp_path / f"{unit[0]}.csv", index=False)
    assert model.predict_risk(tmp_path / "u.csv") == pytest.approx(model.predict_risk(new[:1]))
    with pytest.raises(li.InputError, match=r"Creatinine.*mg/dL"):
        model.score_table(tmp_path / "m.csv")


def test_a_lone_odd_result_is_noted_and_ill_patients_are_scored(model, new):
    new.loc[1, CREATININE] = 9.0
    scores = model.score_table(new.assign(alt=new["alt"] * 3))
    assert f"check the result and its unit: {CREATININE}" in scores["note"][1]
    assert scores["risk"].notna().all()
    assert len(model.score_table(new.assign(urea=500.0), check_units=False)) == len(new)


def test_a_schema_converts_new_rows_as_it_did_in_training(new, tmp_path):
    def in_mg(table):
        return table.assign(**{"Creatinine (mg/dL)": table[CREATININE] / 88.4}).drop(
            columns=CREATININE
        )

    final = li.load_model(fit(li.read_table(in_mg(export()), schema="renal")).save(tmp_path / "m"))
    unstated = in_mg(new).rename(columns={"Creatinine (mg/dL)": "Creatinine"})
    for rows in (in_mg(new), unstated):
        np.testing.assert_allclose(final.predict_risk(rows), final.predict_risk(new))
    assert "Impossible" in final.score_table(new[:1].assign(sodium=1400.0))["note"][0]


def test_the_equivocal_zone_lies_below_the_cut_off(new):
    final = fit(export(), cutoff="specificity=0.95", equivocal="sensitivity=0.95")
    scores = final.score_table(new)
    between = scores["risk"].between(final.equivocal_from, final.cutoff, "left")
    assert between.any()
    assert list(scores["call"] == "Equivocal") == list(between)


def test_several_classes(new):
    table = export().assign(y=lambda t: pd.cut(t["alt"], [0, 15, 35, 999], labels=[*"ABC"]))
    final = fit(table)
    scores = final.score_table(new)
    np.testing.assert_allclose(scores[["risk_A", "risk_B", "risk_C"]].sum(axis=1), 1)
    assert all(row["risk"] == row[f"risk_{row['call']}"] for _, row in scores.iterrows())
    assert set(scores["call"][new["alt"] > 50]) == {"C"}


def test_choosing_the_recipe():
    recipes = [Recipe("<b>One", model="logistic"), Recipe("Two", model="tree")]
    study = li.run_study(export(), "y", patient_id="MRN", recipes=recipes, cv=2, progress=False)
    assert study.final_model().recipe == study.best
    assert (
        study.final_model("two").performance.loc["auc", "estimate"] == study.summary()["auc"]["Two"]
    )
    untested = study.final_model(Recipe("Two", model="c45"))
    assert untested.performance.empty
    assert "did not test" in repr(untested)
    assert "&lt;b&gt;One" in study.final_model(recipes[0])._repr_html_()
    with pytest.raises(li.InputError, match="Did you mean 'Two'"):
        study.final_model("Twoo")


def test_the_sheet_with_the_models_columns_is_scored_and_two_such_are_refused(model, new, tmp_path):
    path = tmp_path / "book.xlsx"
    stock = pd.DataFrame(np.ones((900, 30))).add_prefix("reagent ")
    with pd.ExcelWriter(path) as book:
        stock.to_excel(book, sheet_name="Stock", index=False)
        new.to_excel(book, sheet_name="Today", index=False)
    np.testing.assert_allclose(model.predict_risk(path), model.predict_risk(new))
    with pd.ExcelWriter(path, mode="a") as book:
        export().to_excel(book, sheet_name="Archive", index=False)
    with pytest.raises(li.InputError, match=r"\['Today', 'Archive'\].*sheet="):
        model.score_table(path)


def test_a_short_line_is_noted_and_is_not_scored_if_its_cells_are_out_of_line(model, new, tmp_path):
    table = new[["y", *new.columns.drop(["y", "SG"]), "SG"]]
    lines = [line.split(",") for line in table.to_csv(index=False).splitlines()]
    del lines[3][1], lines[5][-1]
    path = tmp_path / "short.csv"
    path.write_text("\n".join(map(",".join, lines)))
    scores = model.score_table(path)
    assert np.flatnonzero(scores["risk"].isna()).tolist() == [2]
    assert scores["note"][2].startswith("Not scored: the row has fewer cells")
    assert np.flatnonzero(scores["note"].str.contains("fewer cells")).tolist() == [2, 4]
    assert model.evaluate(path).rows_left_out == {"cells out of line": 1}


def test_sample_ids_are_carried_over(model, new):
    scores = model.score_table(new.assign(**{"Lab No": [f"L{i:03}" for i in range(40)]}))
    assert list(scores) == ["MRN", "Lab No", "risk", "call", "note"]
    assert scores["Lab No"].iloc[-1] == "L039"


def test_a_model_says_that_it_is_approximate():
    recipe = Recipe(impute=li.impute.KNNImputer(exact_up_to=300), model="logistic")
    assert "KNN imputation rests on a sample" in " ".join(fit(export(), recipe).provenance.cautions)


@pytest.mark.parametrize("n_rows", [1, 40])
@pytest.mark.parametrize("heading", ["Member ID", "Fallnummer", "N° dossier", "検体"])
@pytest.mark.parametrize("spelling", ["{}", "B-{:04}", "00{}"])
def test_ids_are_kept_under_any_heading(model, new, heading, spelling, n_rows):
    ids = [spelling.format(2400 + i // 3) for i in range(40)]
    others = {"Name": "Jo Bloggs", "Phone": "5550100", "Comment": "B12 low", "Taken": "2024-01-31"}
    scores = model.score_table(new.assign(**{heading: ids}, **others, Ferritin=250)[:n_rows])
    assert list(scores) == ["MRN", heading, "Name", "risk", "call", "note"]
    assert list(scores[heading]) == ids[:n_rows]


def test_a_file_without_ids_is_traced_by_its_row_numbers(model, new, tmp_path):
    lines = new.drop(columns="MRN")[:3].to_csv(index=False).splitlines()
    (tmp_path / "a.csv").write_text("\n".join(["Export", *lines[:2], "", *lines[2:]]))
    for source in (tmp_path / "a.csv", li.read_table(tmp_path / "a.csv")):
        assert list(model.score_table(source)["source_row"]) == [3, 5, 6]
    new.to_parquet(tmp_path / "a.parquet")
    assert list(model.score_table(tmp_path / "a.parquet")["source_row"]) == list(range(1, 41))


def test_a_column_of_two_limits_is_a_measurement(new):
    table = export().assign(Marker=lambda t: np.where(t["alt"] > 30, ">100", "<5"))
    final, row = fit(table), new.iloc[[1] * 5]
    risks = final.predict_risk(row.assign(Marker=["<5", "5", "50", "100", ">100"]))
    assert risks[0] == risks[1] != risks[3] == risks[4]
    assert min(risks) < risks[2] < max(risks)


@pytest.mark.parametrize("spelling", ["943 476 {}", "24.0{}", "H{}.1", "{} A"])
def test_other_styles_of_id_are_kept_and_other_details_are_not(model, new, spelling):
    rng = np.random.default_rng(0)
    details = {
        "E-mail": "a1234@example.org",
        "Post code": "YW1 8RR",
        "Tel": 5550100,
        "DOB": 19500110,
    }
    details |= {"Gewicht": rng.integers(50, 120, 40), "BP": [f"1{i}/80" for i in range(10, 50)]}
    ids = [spelling.format(5000 + i) for i in range(39)] + ["see 2"]
    scores = model.score_table(new.assign(Probe=ids, **details))
    assert list(scores) == ["MRN", "Probe", "risk", "call", "note"]


def test_an_id_of_training_is_kept_however_short(new):
    final = fit(export().assign(Proband=np.arange(400) * 2))
    assert list(final.score_table(new[:1].assign(Proband=7))["Proband"]) == [7]


def test_row_numbers_follow_an_edit_or_are_not_given(model, new, tmp_path):
    table = li.read_table(li.write_table(new, tmp_path / "a.csv"))
    table.data = table.data.sort_values("age")
    assert list(model.score_table(table)["source_row"]) == list(table.data.index + 2)
    table.data = table.data.reset_index(drop=True)
    assert "source_row" not in model.score_table(table)


def test_a_mark_that_the_row_and_training_share_settles_a_very_high_result(new, tmp_path):
    final = fit(li.write_table(export(), tmp_path / "a.csv"))
    row = new[1:2].astype(TEXT)
    risks = [final.predict_risk(row.assign(alt=cell)) for cell in ("25,000", "25000")]
    np.testing.assert_array_equal(*risks)


def test_the_studys_code_page_is_for_files_that_are_not_utf8(tmp_path):
    rows = li.simulate_hepatitis(200, 40).rename(columns={"Age (years)": "Věk"})
    for encoding in ("cp1250", "utf-8"):
        rows.to_csv(tmp_path / f"{encoding}.csv", index=False, encoding=encoding, errors="ignore")
    options = {"recipes": li.Recipe(model="logistic"), "cv": 2, "progress": False}
    for named in ("cp1250", None):
        table = li.read_table(tmp_path / "cp1250.csv", encoding=named)
        model = li.run_study(table, "HBsAg", **options).final_model()
        scores = model.score_table(tmp_path / "cp1250.csv")
        assert ("Vìk" in "".join(scores.attrs["cautions"])) == (named is None)
        if named:
            assert model.score_table(tmp_path / "utf-8.csv")["risk"].equals(scores["risk"])
