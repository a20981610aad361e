"""The preparation steps beside scikit-learn and pandas, on NHANES with its gaps.

python benchmarks/prepare.py
"""

import pandas as pd
from _harness import Targets, median_seconds, nhanes, use_equal_cores
from sklearn.preprocessing import QuantileTransformer

from labimbalance.prepare import NormalScores, SpearmanFilter


def compare(targets: Targets, table: pd.DataFrame) -> None:
    X, y = table.drop(columns=["y", "sex"]), table["y"]
    quantiles = QuantileTransformer(n_quantiles=min(512, len(X)), output_distribution="normal")
    targets.speed(
        f"NormalScores, {len(X):,} rows",
        median_seconds(lambda: NormalScores().fit_transform(X)),
        "QuantileTransformer",
        median_seconds(lambda: quantiles.fit_transform(X), repeats=3),
        at_least=2,
    )
    for name, rows in {"gaps": X, "no gaps": X.fillna(X.median())}.items():
        targets.speed(
            f"SpearmanFilter, {len(X):,} rows, {name}",
            median_seconds(lambda rows=rows: SpearmanFilter().fit(rows, y)),
            "pandas, correlations only",
            median_seconds(lambda rows=rows: rows.corr("spearman"), repeats=1, warm_up=False),
            at_least=2,
        )


if __name__ == "__main__":
    use_equal_cores()
    targets = Targets()
    compare(targets, nhanes("anti_hcv", 600, 100))
    compare(targets, nhanes("anti_hcv"))
    targets.finish()
