"""The tables that cases run on: simulated ones that come with the package, and an analyst's own."""

import numpy as np
import pandas as pd

from labimbalance import r
from labimbalance._core.columns import Columns
from labimbalance._numeric.streams import new_stream
from labimbalance.impute import SimpleImputer
from labimbalance.tables import Cohort
from labimbalance.validation._folder import REFERENCE

# R needs minutes for an SVM on many more rows than this.
MOST_OWN_ROWS = 4000

HOLD_OUT = "new <- d[seq_len(nrow(d)) %% 4 == 0, ]\ntrain <- d[seq_len(nrow(d)) %% 4 != 0, ]\n"
# R's state is a code for the Mersenne Twister, then its position, then its words.
SAME_DRAWS = 'assign(".Random.seed", c(10403L, as.integer(stream$state)), globalenv())'


def stream_table(seed: int, *place: int) -> pd.DataFrame:
    """An estimator's random stream, which `SAME_DRAWS` hands to R if it is sent as `stream`."""
    return pd.DataFrame({"state": np.roll(new_stream(seed, *place), 1).view(np.int32)})


def hold_out(table: pd.DataFrame | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training rows, and every fourth row to predict. `HOLD_OUT` does the same in R."""
    assert table is not None
    is_new = np.arange(len(table)) % 4 == 3
    return table[~is_new], table[is_new]


def reference_table(path: str) -> pd.DataFrame:
    """A CSV in `r_reference`, with its text as factors."""
    table = pd.read_csv(REFERENCE / path, engine="pyarrow")  # This parser rounds correctly.
    text = table.select_dtypes(exclude=["number", "bool"])
    return table.astype(dict.fromkeys(text, "category"))


def continuous_table() -> pd.DataFrame:
    """Six measurements with no ties."""
    return reference_table("dmwr/numeric.csv")


def routine_table(outcome: str = "hbsag") -> pd.DataFrame:
    """Rounded results, with factors of every kind. The outcome "stage" has three classes."""
    table = reference_table("tables/routine.csv")
    grades = pd.CategoricalDtype(["nil", "trace", "low", "high"], ordered=True)
    table["urine_protein"] = table["urine_protein"].astype(object).astype(grades)
    return table.drop(columns="stage" if outcome == "hbsag" else "hbsag")


def simulated_panel(n_rows: int, outcome: str = "hbsag", digits: int = 1) -> pd.DataFrame:
    """Twelve correlated predictors of every kind, from R's random numbers, which never change."""
    noise = iter(r.rnorm(15 * n_rows, seed=n_rows).reshape(15, n_rows))
    liver, kidney = next(noise), next(noise)

    def following(trait: np.ndarray) -> np.ndarray:
        return trait + 0.5 * next(noise)

    def banded(trait: np.ndarray, levels: list[str], ordered: bool = False) -> pd.Categorical:
        edges = np.linspace(-1.5, 1.5, len(levels) + 1)[1:-1]
        return pd.Categorical.from_codes(edges.searchsorted(following(trait)), levels, ordered)

    table = pd.DataFrame(
        {
            "age": 55 + 12 * following(0.6 * kidney),
            "sex": banded(0.5 * liver, ["F", "M"]),
            "alt": 25 * np.exp(0.4 * following(liver)),
            "ast": 22 * np.exp(0.3 * following(liver)),
            "albumin": 41 - 3 * following(0.5 * (liver + kidney)),
            "ward": banded(kidney, ["ED", "GP", "ICU", "Ward"]).reorder_categories(
                ["GP", "ED", "Ward", "ICU"]
            ),
            "urine_protein": banded(kidney, ["nil", "trace", "low", "high"], ordered=True),
            "clinic": banded(0.5 * liver, [f"C{number:02}" for number in range(12)]),
            "sodium": 140 + 5 * following(0 * liver),
            "urea": 5 * np.exp(0.3 * following(kidney)),
            "potassium": 4.2 + 0.4 * following(0.3 * kidney),
            "platelets": 250 - 40 * following(0.7 * liver),
        }
    ).round(digits)
    levels = ["no", "yes"] if outcome == "hbsag" else ["early", "late", "terminal"]
    return table.assign(**{outcome: banded(liver + 0.6 * kidney - 0.5, levels)})


def with_gaps(table: pd.DataFrame, *columns: str, one_in: int = 17) -> pd.DataFrame:
    rows = np.arange(len(table))
    gappy = {name: table[name].mask(rows % one_in == i) for i, name in enumerate(columns)}
    return table.assign(**gappy)


def as_numbers(table: pd.DataFrame) -> np.ndarray:
    """R's `data.matrix`: a category is its level's position, from 1."""
    columns = Columns.of(table)
    return columns.encode(table) + columns.is_category


def own_table(cohort: Cohort) -> pd.DataFrame:
    """A cohort as both sides can use it: no gaps, no constant columns, and none of its own text."""
    rows = _own_rows(cohort.is_positive)
    predictors = cohort.predictors.iloc[rows]
    varies = hold_out(predictors)[0].nunique() > 1
    filled = SimpleImputer().fit_transform(predictors.loc[:, varies])
    table = {}
    for number, (_, column) in enumerate(filled.items(), 1):
        if isinstance(column.dtype, pd.CategoricalDtype):
            levels = [f"level{i}" for i in range(len(column.cat.categories))]
            column = column.cat.rename_categories(levels)
        table[f"x{number}"] = column.array
    outcome = pd.Categorical.from_codes(cohort.is_positive[rows].astype(int), ["no", "yes"])
    return pd.DataFrame({**table, "outcome": outcome})


def _own_rows(is_positive: np.ndarray) -> np.ndarray:
    """Rows spread evenly through each class, class by class, so that both parts hold both."""
    rarer, commoner = sorted((np.flatnonzero(is_positive), np.flatnonzero(~is_positive)), key=len)
    n_rarer = min(len(rarer), MOST_OWN_ROWS // 2)
    n_commoner = min(len(commoner), MOST_OWN_ROWS - n_rarer)
    return np.append(
        commoner[np.arange(n_commoner) * len(commoner) // n_commoner],
        rarer[np.arange(n_rarer) * len(rarer) // n_rarer],
    )
