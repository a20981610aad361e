"""A change of unit stops scoring. Unless a test reads real data, its results are simulated."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import labimbalance as li
from labimbalance.scoring import NewTable
from labimbalance.scoring._rows import RowReader
from labimbalance.tables import prepare_cohort

# The median, and the SD of logarithms.
ANALYTES = {"Hb": (14, 0.1), "Urea": (30, 0.3), "Mg": (2, 0.07), "CRP": (5, 1), "Zq": (60, 0.15)}
CHANGES = [
    ("Hb", 0.6206),
    ("Urea", 0.4665),
    ("Urea", 0.1665),
    ("Mg", 0.8229),
    ("CRP", 0.1),
    ("Zq", 1.8),
]
ALIASES = {"Hb": ["HGB", "Haemoglobin (g%)", "hb_g_dL"], "Urea": ["Harnstoff", "Urea, mg/dl"]}
ALIASES |= {"Mg": ["Serum magnesium [mg%]"], "CRP": ["CRP (mg/L)"], "Zq": ["鉄", "Zq (nM)"]}
names = st.fixed_dictionaries({k: st.sampled_from([k, *v]) for k, v in ALIASES.items()})


def results(n_rows, seed=1):
    rng = np.random.default_rng(seed)
    drawn = {k: rng.lognormal(np.log(m), sd, n_rows).round(2) for k, (m, sd) in ANALYTES.items()}
    return pd.DataFrame(drawn)


def reader_of(training, **options):
    table = li.read_table(training.assign(y=np.arange(len(training)) % 2), **options)
    rules = prepare_cohort(table, "y").rules
    reader = RowReader(rules, [rule.name for rule in rules.columns])
    return lambda rows, check=True: reader.read(NewTable.open(rows, rules, {}), check).values


@pytest.fixture(scope="module")
def read():
    return reader_of(results(600, 0))


@settings(max_examples=15)
@given(names, st.sampled_from(CHANGES), st.integers(200, 500), st.integers(1, 99))
def test_a_change_stops_under_any_heading_and_no_change_passes(names, change, n_rows, seed):
    (name, factor), rows = change, results(n_rows, seed)
    read = reader_of(results(600, 0).rename(columns=names))
    for size in (1, 3, 12, n_rows):
        np.testing.assert_array_equal(read(rows[:size].rename(columns=names)), rows[:size])
    changed = rows.assign(**{name: rows[name] * factor}).rename(columns=names)
    with pytest.raises(li.InputError, match="changed its unit") as raised:
        read(changed)
    assert raised.value.column == names[name]
    np.testing.assert_array_equal(read(changed, False), changed)


def stating(rows, unit, where):
    if where == "heading":
        return rows.rename(columns={"Hb": f"Hb ({unit})"})
    if where == "cells":
        return rows.assign(Hb=[f"{value} {unit}" for value in rows["Hb"]])
    return pd.concat([rows[["Hb"]].assign(**{"Hb unit": unit}), rows.drop(columns="Hb")], axis=1)


@settings(max_examples=20)
@given(
    st.sampled_from(["heading", "cells", "column"]),
    st.sampled_from(["mmol/L", "mM", "umol/mL"]),
    st.sampled_from(["g/dL", "g%", "g/100 mL"]),
    st.integers(1, 30),
)
def test_a_newly_stated_unit_is_evidence_even_in_one_row(read, where, new, old, n_rows):
    rows = results(n_rows, n_rows)
    np.testing.assert_array_equal(read(stating(rows, old, where)), rows)
    with pytest.raises(li.InputError, match=rf"'Hb'.*from g/dL to {new}"):
        read(stating(rows.assign(Hb=(rows["Hb"] * 0.6206).round(1)), new, where))


def test_one_cell_in_a_new_unit_is_found_among_many(read):
    rows = results(100).astype({"Hb": object})
    rows.loc[7, "Hb"] = "8.7 mmol/L"
    with pytest.raises(li.InputError, match=r"8\.7 mmol/L"):
        read(rows)


def test_every_changed_column_is_named(read):
    rows = results(100)
    with pytest.raises(li.InputError, match=r"'Hb'.*'Urea'.*urea nitrogen.*check_units=False"):
        read(rows.assign(Hb=rows["Hb"] * 10, Urea=rows["Urea"] * 0.4665))


def test_one_ill_patient_is_scored_however_many_rows_they_have(read):
    anaemic = results(40).assign(Hb=lambda rows: rows["Hb"] * 0.62)
    for rows in (anaemic[:1], anaemic.assign(MRN="A17"), anaemic.assign(Hb=8.7)):
        np.testing.assert_array_equal(read(rows)[:, 0], rows["Hb"])
    with pytest.raises(li.InputError, match="g/dL to g/L"):
        read(anaemic[:1].assign(Hb=140.0))


def test_a_schemas_notation_is_read_as_in_training():
    fields = [
        {"name": "Smoker", "type": "boolean", "trueValues": ["2"], "falseValues": ["1"]},
        {"name": "PLT", "type": "integer", "groupChar": "_"},
    ]
    rows = results(60).assign(Smoker=[1, 2, 2] * 20, PLT=[f"{i + 100}_000" for i in range(60)])
    read = reader_of(rows, schema={"fields": fields})
    assert read(rows[:2])[:, -2:].tolist() == [[0, 100_000], [1, 101_000]]


def test_nhanes_stops_for_a_new_unit_but_not_for_cases_or_a_new_analyser(real_data):
    table = pd.read_csv(real_data / "nhanes_hepatitis.csv.gz")
    rows, cycle = table.loc[:, "age_years":"basophils_10e9_L"], table["cycle"]
    read, later = reader_of(rows[cycle == "2009-2010"]), rows[cycle == "2017-2018"]
    for batch in (later, later[:100], rows[table["anti_hcv"] == "Positive"]):
        assert len(read(batch)) == len(batch)
    for name, factor in (("haemoglobin_g_dL", 0.6206), ("urea_mmol_L", 2.8)):
        with pytest.raises(li.InputError, match=name):
            read(later[:100].assign(**{name: later[name] * factor}))


def test_one_result_in_another_unit_is_found_among_many(read):
    rows = results(2000)
    rows.loc[7, ["Hb", "CRP"]] = 3.1, 480  # Very ill, but possible.
    assert read(rows)[7, 0] == 3.1
    rows.loc[7, "Hb"] = 138
    with pytest.raises(li.InputError, match=r"'Hb' seems to mix units.* g/L .* row 8"):
        read(rows)


@pytest.mark.parametrize("seed", range(4))
def test_results_that_are_mostly_zero_stop_only_for_a_real_change(seed):
    rng = np.random.default_rng(seed)
    table = results(4400, seed).assign(Blasts=rng.lognormal(0, 1.2, 4400).round(1))
    table.loc[rng.random(4400) < 0.85, "Blasts"] = 0
    read = reader_of(table[:400])
    assert len(read(table[400:])) == 4000
    for factor in 1000, 0.001:
        with pytest.raises(li.InputError, match="'Blasts' seems to have changed"):
            read(table[400:].assign(Blasts=factor * table["Blasts"]))
