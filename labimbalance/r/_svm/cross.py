"""libsvm's own cross-validation, for `svm(cross=)`."""

import numpy as np
from sklearn.base import clone

from labimbalance._numeric.arrays import Codes, Floats, Matrix
from labimbalance._numeric.streams import Stream
from labimbalance._numeric.variates import uniforms
from labimbalance.models import SVM
from labimbalance.r._svm.probabilities import shuffled, winning_classes


def fold_accuracies(
    model: SVM, design: Matrix, codes: Codes, n_folds: int, probability: bool, stream: Stream
) -> tuple[Floats, float]:
    """Percentages, by fold and in all. As in R, the columns were scaled once, on all rows."""
    if not n_folds:
        return np.empty(0), np.nan
    order = shuffled(len(codes), stream)
    rows, codes = ((design - model.centres_) * model.multipliers_)[order], codes[order]
    weights = model.class_weight if isinstance(model.class_weight, dict) else {}
    edges = np.arange(n_folds + 1) * len(codes) // n_folds
    correct = np.empty(n_folds)
    for fold in range(n_folds):
        held_out = slice(edges[fold], edges[fold + 1])
        kept = np.delete(np.arange(len(codes)), held_out)
        called = present = np.unique(codes[kept])
        if len(present) > 1:
            own = {code: weights.get(code, 1) for code in present.tolist()}
            member = clone(model).set_params(scale=False, class_weight=own)
            member.fit(rows[kept], codes[kept])
            if probability:  # R shuffles each pair of classes, for curves that it does not use.
                uniforms(stream, len(kept) * (len(present) - 1))
            called = winning_classes(member, member.pairwise_decision_values(rows[held_out]))
        correct[fold] = (called == codes[held_out]).sum()
    return 100 * correct / np.diff(edges), float(100 * correct.sum() / len(codes))
