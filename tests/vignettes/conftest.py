"""Simulated stand-ins for the public files, for computers that lack them."""

import numpy as np
import pytest

import labimbalance as li


def simulated(n_rows, n_positive, missing):
    table = li.simulate_hepatitis(n_rows, n_positive, missing=missing)
    table = table.drop_duplicates("Patient ID").reset_index(drop=True)
    is_positive = table.pop("HBsAg") == "Positive"
    kept = table.columns[1:12].union([li.tables.find_analytes(table)["platelets"]], sort=False)
    return table[kept], is_positive.to_numpy()


def stand_in_tables():
    results, is_positive = simulated(400, 50, missing=0)
    yield (
        "nhanes_hepatitis.csv.gz",
        results.assign(
            anti_hcv=np.where(is_positive, "Positive", "Negative"),
            cycle=np.resize(["2011-2012", "2015-2016", "2017-2018"], len(results)),
        ),
    )
    labels = np.where(is_positive, "positive", "negative")
    for name in ("yeast4.dat", "haberman.dat", "new-thyroid1.dat"):
        yield name, results.iloc[:, :5].assign(Class=labels)
    stages = np.where(is_positive, 3, 1 + (results["Age (years)"] > 60))
    yield "newthyroid.dat", results.iloc[:, :5].assign(Class=stages)

    results, is_positive = simulated(300, 40, missing=0.08)
    yield "san_raffaele_covid.xlsx", results.assign(SWAB=is_positive.astype(int))
    generator = np.random.default_rng(0)
    columns = {"SARS-Cov-2 exam result": np.where(is_positive, "positive", "negative")}
    for virus in ("Influenza A", "Influenza B"):
        columns[virus] = generator.choice(["detected", "not_detected"], len(results), p=[0.2, 0.8])
    for place in ("regular ward", "semi-intensive unit", "intensive care unit"):
        columns[f"Patient addmited to {place} (1=yes, 0=no)"] = generator.choice(2, len(results))
    yield "einstein_covid.xlsx", results.assign(**columns)


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    for name, table in stand_in_tables():
        # Parquet keeps the mark that a table is simulated, and is read whatever the file's name.
        table.attrs["simulated"] = True
        table.to_parquet(folder / name)
    return folder
