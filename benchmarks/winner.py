"""The bias of the best recipe's AUC, before and after the allowance for its being picked.

Each simulated study has 600 rows, 60 positives and eight recipes that score by one predictor each.
"""

import numpy as np
from scipy.special import ndtr
from sklearn.model_selection import RepeatedStratifiedKFold

from labimbalance.stats import Ranking, Resamples, winners_optimism

N_STUDIES = 300


def main() -> None:
    rng = np.random.default_rng(0)
    truth = np.arange(600) < 60
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    tests = [test for _, test in folds.split(truth, truth)]
    for lead in (1.0, 1.25):
        shifts = np.array([lead, *[1.0] * 7])
        errors = []
        for seed in range(N_STUDIES):
            scores = rng.normal(truth[:, None] * shifts)
            aucs = np.array([[Ranking.of(truth[t], s).auc for s in scores[t].T] for t in tests])
            means = aucs.mean(axis=0)
            error = means.max() - ndtr(shifts[means.argmax()] / 2**0.5)
            errors.append((error, error - winners_optimism(means, aucs, Resamples(0.25), seed)))
        observed, allowed = np.mean(errors, axis=0)
        print(f"Leading shift {lead}: bias {observed:+.3f}; after the allowance {allowed:+.3f}")


if __name__ == "__main__":
    main()
