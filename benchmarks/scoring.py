"""How long a saved model takes to score one row, and 100,000. The rows are simulated."""

import tempfile
from functools import partial
from pathlib import Path

from _harness import Targets, median_seconds, use_equal_cores

import labimbalance as li

# Seconds for: one row of a DataFrame, a CSV file of one row, and one of 100,000 rows.
LIMITS = {"Gradient boosting": (0.01, 0.05, 2.0), "Blend": (0.02, 0.06, 6.0)}


def main() -> None:
    use_equal_cores()
    targets = Targets()
    recipes = li.strong_recipes()
    training = li.simulate_hepatitis()
    study = li.run_study(
        training, "HBsAg", patient_id="Patient ID", recipes=recipes, cv=2, progress=False
    )
    many = li.simulate_hepatitis(100_000, 1900, random_state=1)
    one = many.dropna().head(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tables = {
            "one row": one,
            "a file of one row": li.write_table(one, folder / "one.csv"),
            "a file of 100,000 rows": li.write_table(many, folder / "many.csv"),
        }
        for recipe, limits in LIMITS.items():
            model = li.load_model(study.final_model(recipe).save(folder / "saved.model"))
            for (what, table), limit in zip(tables.items(), limits, strict=True):
                seconds = median_seconds(partial(model.score_table, table), 3 if limit > 1 else 31)
                measured = f"{1000 * seconds:8.1f} ms (target {1000 * limit:,.0f} ms)"
                targets.check(f"{recipe}, {what}", measured, seconds <= limit)
    targets.finish()


if __name__ == "__main__":
    main()
