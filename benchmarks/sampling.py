"""The samplers beside imbalanced-learn and smote-variants, on NHANES anti-HCV.

Each side balances the classes. smote-variants has neither Outlier-SMOTE nor TRIM-SBR. The nearest
are SMOTE_D, which also shares out the new rows by distance, and TRIM_SMOTE, which prunes alike.
It brings TensorFlow with it, so it goes in an environment of its own:

    python3 -m venv .peers && .peers/bin/pip install smote-variants
    python benchmarks/sampling.py
"""

from functools import partial

from _harness import Targets, median_seconds, use_equal_cores
from _separate_peers import compare, tables
from imblearn import over_sampling, under_sampling

from labimbalance.sampling import SMOTE, Downsizer, OutlierSMOTE, TrimSBR

BESIDE_IMBALANCED_LEARN = [
    (Downsizer(), under_sampling.RandomUnderSampler()),
    (SMOTE(ratio=1), over_sampling.SMOTE()),
]
BESIDE_SMOTE_VARIANTS = [(OutlierSMOTE(ratio=1), "SMOTE_D"), (TrimSBR(), "TRIM_SMOTE")]


def seconds(sampler: object, X: object, y: object) -> float:
    return median_seconds(partial(sampler.fit_resample, X, y), 15)


def main() -> None:
    use_equal_cores()
    targets = Targets()
    for table, outcome in tables():
        arrays = table.to_numpy().copy(order="C"), outcome.to_numpy()
        for ours, theirs in BESIDE_IMBALANCED_LEARN:
            peer = f"imbalanced-learn {type(theirs).__name__}"
            for kind, data in (("array", arrays), ("DataFrame", (table, outcome))):
                what = f"{type(ours).__name__}, {len(table):,} rows, {kind}"
                targets.speed(what, seconds(ours, *data), peer, seconds(theirs, *data), 2)
        for ours, name in BESIDE_SMOTE_VARIANTS:
            what = f"{type(ours).__name__}, {len(table):,} rows, array"
            compare(targets, what, seconds(ours, *arrays), f"smote-variants {name}", *arrays)
    targets.finish()


if __name__ == "__main__":
    main()
