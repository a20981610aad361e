"""`FinalModel.explain` on the default blend, beside the shap package's model-agnostic explainers.

Each explains the logit of the same model's risk, against the same typical patient, on one core.
shap calls the model on arrays, so it pays nothing for reading a table. Its budget is doubled for
as long as its error stays above ours, and the last such run is timed. Errors are measured against
a much longer run of ours with other orders, which shap's own falling error bears out.
"""

import time
from dataclasses import replace

import numpy as np
import shap
from _harness import Targets, median_seconds, nhanes
from threadpoolctl import threadpool_limits

import labimbalance as li
from labimbalance.scoring import NewTable, scores_of
from labimbalance.scoring.explain import contributions, typical_patient

CASES, CONTROLS = 10, 30
TIMES_FASTER = 10
MOST_DOUBLINGS = 9


def blend_and_new_rows():
    table = nhanes("anti_hcv", 6000, 400)
    new = table.groupby("y").sample(CASES + CONTROLS, random_state=0)
    new = new.iloc[CASES:-CONTROLS]
    recipe = li.Recipe(model="logistic")
    study = li.run_study(table.drop(new.index), "y", recipes=recipe, cv=2, progress=False, n_jobs=1)
    return study.final_model(li.strong_recipes()[-1], n_jobs=1), new


def peers(model, values):
    """For each explainer, a function from a number of pairs of orders to its values."""
    typical, curve = typical_patient(model)[None], model.calibrator.curves[0]
    per_pair = 2 * values.shape[1] + 1

    def log_odds(rows):
        return curve.intercept + curve.slope * scores_of(model, rows)

    def permutation(pairs):
        explainer = shap.PermutationExplainer(log_odds, typical, seed=0)
        return explainer(values, max_evals=pairs * per_pair, silent=True).values

    def kernel(pairs):
        np.random.seed(0)  # noqa: NPY002 - shap draws from the global generator.
        explainer = shap.KernelExplainer(log_odds, typical)
        return explainer.shap_values(values, nsamples=pairs * per_pair, l1_reg=0, silent=True)

    return {"PermutationExplainer": permutation, "KernelExplainer": kernel}


def compare(model, new, targets, clock=time.perf_counter):
    rows = model.reader.read(NewTable.open(new, model.rules, {}))
    reseeded = replace(model, provenance=replace(model.provenance, seed=model.provenance.seed + 1))
    truth, found = contributions(reseeded, rows, tolerance=0.001), contributions(model, rows)

    def error(values):
        return np.sqrt(np.mean((values - truth.values) ** 2))

    ours, our_error = median_seconds(lambda: model.explain(new), 3), error(found.values)
    missed_by, stated = np.abs(found.values - truth.values), np.hypot(found.errors, truth.errors)
    covered = np.mean(missed_by <= 2 * stated + 1e-9)
    print(f"{len(new)} rows, {len(model.columns)} predictors; our RMS error {our_error:.4f}")
    print(f"Largest error {missed_by.max():.4f}; largest standard error {found.errors.max():.4f}")
    targets.check(
        "Errors within two standard errors", f"{covered:.1%} (target 90%)", covered >= 0.9
    )
    for name, run in peers(model, rows.values).items():
        run(2)  # shap compiles its own kernels.
        theirs = 0.0
        for pairs in 2 ** np.arange(1, MOST_DOUBLINGS):
            start = clock()
            their_error = error(run(int(pairs)))
            seconds = clock() - start
            print(f"  {name}, {pairs} pairs: RMS error {their_error:.4f} in {seconds:.2f} s")
            if their_error < our_error:
                break
            theirs = seconds
        targets.speed("Blend, at no greater error", ours, name, theirs, TIMES_FASTER)


if __name__ == "__main__":
    measured = Targets()
    blend, patients = blend_and_new_rows()
    with threadpool_limits(1):
        compare(blend, patients, measured)
    measured.finish()
