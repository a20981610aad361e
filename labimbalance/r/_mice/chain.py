"""Where a chain of R's mice chooses differently from `MICEImputer`'s."""

from typing import Any

import numpy as np

from labimbalance._core.columns import Columns
from labimbalance._numeric.arrays import Flags, Matrix, Positions
from labimbalance._numeric.streams import Stream, sample
from labimbalance.impute.mice.chain import Chain, Target
from labimbalance.impute.mice.conditional import MATCHING, Conditional
from labimbalance.impute.mice.linear import independent_terms
from labimbalance.r._frames import collation_key

_LEAST_VARIANCE = 1e-4
_MOST_CORRELATION = 0.99
_LEAST_EIGENVALUE_RATIO = 1e-4
_LEAST_UNEXPLAINED = 1e-10  # Of a term's variance. Any less is rounding error.


def starting_values(observed: Matrix, n_gaps: int, stream: Stream) -> Matrix:
    size = max(len(observed), 2)  # A lone value is drawn from a pool of two.
    return np.resize(observed, size)[sample(stream, size, n_gaps, True)]


def is_factor(columns: Columns, column: int) -> bool:
    """True and False are not a factor to mice, which matches them as numbers."""
    levels = columns.levels[column]
    return bool(levels) and not isinstance(levels[0], bool)


def _canonical_scores(codes: Matrix, predictors: Matrix) -> Matrix:
    """The scores of the levels that the predictors explain best. The constant comes first."""
    marks = (codes[:, None] == np.unique(codes)).astype(float)
    basis, other = np.linalg.qr(marks).Q, np.linalg.qr(predictors).Q
    return basis @ np.linalg.svd(basis.T @ other).U[:, min(1, marks.shape[1] - 1)]


class RChain(Chain):
    """Its terms are in the columns' own units, since R's limits and draws depend on them."""

    least_residual_variance = 0.0
    resamples_donors = False
    shares_ties = False
    resumes_fits = False

    def __init__(self, columns: Columns, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.columns, self.met_exact_relation = columns, False

    def start_from(self, target: Target, drawn: Matrix) -> None:
        coding = self.layout.codings[target.column]
        terms = coding[drawn.astype(np.int64)] if len(coding) else drawn[:, None]
        self.design[target.gaps, self.layout.terms[target.column]] = terms
        self.imputed[target.column] = drawn

    def choose_terms(self, target: Target, gram: Matrix, candidates: Flags) -> Positions:
        n_rows, kept = len(target.usable), np.zeros(len(gram), bool)
        offsets = np.zeros(len(self.design))
        offsets[target.usable] = target.observed - target.observed.mean()
        squares = offsets @ offsets
        if n_rows > 1 and squares / (n_rows - 1) >= _LEAST_VARIANCE:
            centred = gram - np.outer(gram[0], gram[0]) / n_rows
            terms = np.flatnonzero(
                candidates & (centred.diagonal() / (n_rows - 1) > _LEAST_VARIANCE)
            )
            sizes = np.sqrt(centred.diagonal()[terms])
            is_loose = (offsets @ self.design)[terms] / sizes / squares**0.5 < _MOST_CORRELATION
            terms, sizes = terms[is_loose], sizes[is_loose]
            kept[_screened(terms, centred[terms][:, terms] / np.outer(sizes, sizes))] = True
        # R's screen can leave terms that determine each other, or the target.
        whole = kept.copy()
        if kept.any() and not is_factor(self.columns, target.column):
            whole[self.layout.terms[target.column]] = True
        n_free = len(independent_terms(gram, whole, 0.0, _LEAST_UNEXPLAINED)) - 1
        self.met_exact_relation |= bool(n_free < whole.sum())
        return independent_terms(gram, kept, 0.0, _LEAST_UNEXPLAINED)

    def _linear_model(self, target: Target, gram: Matrix, terms: Positions) -> Conditional:
        """Matching for a factor predicts its levels' scores on their first canonical variate."""
        if not is_factor(self.columns, target.column):
            return super()._linear_model(target, gram, terms)
        rows, own = self.design[target.usable], self.layout.terms[target.column].start
        scores = _canonical_scores(target.observed, rows[:, terms])
        gram = gram.copy()
        gram[own] = gram[:, own] = scores @ rows
        gram[own, own] = scores @ scores
        return super()._linear_model(target, gram, terms)

    def _class_model(self, target: Target, terms: Positions) -> Conditional:
        if target.method != "sample":
            return super()._class_model(target, terms)
        pool = np.resize(target.observed, max(len(target.observed), 2))  # All equally near.
        nothing = np.zeros((1, len(self.gram))), pool, np.zeros(len(pool))
        return Conditional(target.column, MATCHING, *nothing, 0.0, len(pool), False)

    def donors(self, target: Target) -> tuple[Positions, Matrix]:
        order = sample(self.stream, len(target.usable), len(target.usable), False)
        return target.usable[order], target.observed[order]

    def draw_for_gaps(self, model: Conditional, n_gaps: int) -> Matrix:
        if model.kind != MATCHING:
            return super().draw_for_gaps(model, n_gaps)
        return (sample(self.stream, model.n_donors, n_gaps, True) + 0.5) / model.n_donors

    def classes(self, target: Target, is_augmented: bool) -> Matrix:
        """Adding pseudo-observations sorts an unordered factor's levels again, as text."""
        codes, levels = super().classes(target, is_augmented), self.columns.levels[target.column]
        if not (is_augmented and self.columns.is_nominal[target.column]):
            return codes
        return np.array(sorted(codes, key=lambda code: collation_key(levels[int(code)])))

    def rows_to_augment_from(self, target: Target) -> Any:
        return None if len(self.design) - len(target.usable) == 1 else slice(None)

    def draws_parameters(self, method: str) -> bool:
        return method == "logreg"


def _screened(terms: Positions, correlations: Matrix) -> Positions:
    """Drop a term for each tiny eigenvalue. As in R, the eigenvectors are never recomputed."""
    if len(terms) < 2:
        return terms
    sizes = np.linalg.eigvalsh(correlations)
    n_tiny = int((sizes / sizes[-1] < _LEAST_EIGENVALUE_RATIO).sum())
    if n_tiny:
        for vector in np.linalg.eigh(correlations).eigenvectors.T[:n_tiny]:
            terms = terms[np.arange(len(terms)) != np.abs(vector).argmax()]
    return terms
