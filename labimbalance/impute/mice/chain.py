"""A chain of imputations: each column in turn is modelled on the others, and its gaps redrawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from labimbalance._numeric.arrays import Flags, Matrix, Positions
from labimbalance._numeric.streams import Stream
from labimbalance._numeric.variates import normals, uniforms
from labimbalance.impute.mice import _categorical, linear
from labimbalance.impute.mice.conditional import (
    CUMULATIVE,
    MATCHING,
    MULTINOMIAL,
    NORMAL,
    NOTHING,
    Conditional,
)
from labimbalance.impute.mice.design import Layout

_ROWS_PER_PREDICTOR = 3


@dataclass(slots=True)
class Target:
    """One column's method, and its rows."""

    column: int
    method: str
    candidates: Flags  # The terms that may predict it.
    usable: Positions  # Rows that have it and are not ignored.
    observed: Matrix  # Its values in those rows.
    gaps: Positions
    learned_gaps: Positions  # The gaps in rows that are not ignored.


def find_targets(
    values: Matrix, layout: Layout, methods: Sequence[str], predictors: Flags, ignored: Flags
) -> list[Target]:
    by_column = np.ascontiguousarray(values.T)
    gaps = np.isnan(by_column)
    usable, learned_gaps = ~gaps & ~ignored, gaps & ~ignored
    candidates = np.zeros((len(methods), 1 + len(layout.origins)), bool)
    candidates[:, 1:] = predictors[:, layout.origins]
    return [
        Target(
            j,
            method,
            candidates[j],
            usable[j].nonzero()[0],
            by_column[j][usable[j]],
            gaps[j].nonzero()[0],
            learned_gaps[j].nonzero()[0],
        )
        for j, method in enumerate(methods)
    ]


class Chain:
    """The current state of one completed table.

    The cross-products of all terms are kept up to date, so a linear model costs only the removal of
    the rows that lack its target. `labimbalance.r` overrides the methods in which R's choices
    differ.
    """

    # On the standardised scale. An exact fit keeps a little noise, so rounding decides nothing.
    least_residual_variance = 1e-8
    resamples_donors = True
    shares_ties = True
    resumes_fits = True  # A class model starts from its last visit's parameters and information.

    def __init__(
        self, values: Matrix, layout: Layout, ignored: Flags, n_donors: int, stream: Stream
    ) -> None:
        self.layout, self.ignored, self.n_donors, self.stream = layout, ignored, n_donors, stream
        self.design = layout.design(values)
        self.imputed: dict[int, Matrix] = {}
        self.last_fits: dict[int, tuple[bytes, _categorical.Fitted]] = {}
        self.recount()

    def recount(self) -> None:
        learned = self.design[~self.ignored] if self.ignored.any() else self.design
        self.gram = learned.T @ learned

    def start(self, targets: Sequence[Target], fit_complete: bool = False) -> list[Conditional]:
        """Fill each column from those before it, by a method that needs no iteration.

        Random starting values would leave tests that are missing together, and nearly determine
        each other, stuck near where they began.
        """
        is_filled, models = np.zeros(len(self.gram), bool), []
        for target in targets:
            if fit_complete or len(target.gaps):
                quick = "lda" if len(self.layout.codings[target.column]) else "pmm"
                models.append(
                    self.visit(replace(target, method=quick), target.candidates & is_filled)
                )
            is_filled[self.layout.terms[target.column]] = True
        return models

    def visit(self, target: Target, candidates: Flags) -> Conditional:
        """Draw a model for the column, and then its gaps."""
        if len(target.usable) < len(target.learned_gaps):
            block = self.design.take(target.usable, axis=0)
            gram = block.T @ block
        else:
            block = self.design.take(target.learned_gaps, axis=0)
            gram = self.gram - block.T @ block
        terms = self.choose_terms(target, gram, candidates)
        if target.method in ("pmm", "norm"):
            model = self._linear_model(target, gram, terms)
        else:
            model = self._class_model(target, terms)
        draws = self.draw_for_gaps(model, len(target.gaps))
        self.imputed[target.column] = model.impute(self.design, self.layout, target.gaps, draws)
        own = self.layout.terms[target.column]
        linear.refresh_gram(self.gram, gram, self.design, target.learned_gaps, own.start, own.stop)
        return model

    def choose_terms(self, target: Target, gram: Matrix, candidates: Flags) -> Positions:
        """Terms that add something. A rarely ordered test gets only its closest correlates."""
        terms = linear.independent_terms(gram, candidates, 1e-9, 1e-4)
        most = len(target.usable) // _ROWS_PER_PREDICTOR
        if len(terms) - 1 <= most:
            return terms
        own = self.layout.terms[target.column]
        centred = gram - np.outer(gram[0], gram[0]) / gram[0, 0]
        explained = (centred[own, terms[1:]] ** 2).sum(axis=0) / centred.diagonal()[terms[1:]]
        strongest = np.argsort(-explained.round(8), kind="stable")[:most]
        return np.sort(np.append(terms[1:][strongest], 0))

    def donors(self, target: Target) -> tuple[Positions, Matrix]:
        return target.usable, target.observed

    def draw_for_gaps(self, model: Conditional, n_gaps: int) -> Matrix:
        return (normals if model.kind == NORMAL else uniforms)(self.stream, n_gaps)

    def classes(self, target: Target, is_augmented: bool) -> Matrix:
        return np.unique(target.observed)

    def rows_to_augment_from(self, target: Target) -> Any:
        """The rows that place the pseudo-observations, or None to add none."""
        return target.usable

    def draws_parameters(self, method: str) -> bool:
        return True

    def _linear_model(self, target: Target, gram: Matrix, terms: Positions) -> Conditional:
        column = target.column
        fitted, drawn, spread = linear.draw_regression(
            gram, terms, self.layout.terms[column].start, self.least_residual_variance, self.stream
        )
        if target.method == "norm":
            return Conditional(column, NORMAL, drawn, NOTHING, NOTHING, spread)
        values, scores = linear.rank_donors(
            self.design, *self.donors(target), fitted, self.resamples_donors, self.stream
        )
        n_donors = min(self.n_donors, len(values))
        return Conditional(column, MATCHING, drawn, values, scores, 0.0, n_donors, self.shares_ties)

    def _class_model(self, target: Target, terms: Positions) -> Conditional:
        around = self.rows_to_augment_from(target) if len(terms) > 1 else None
        classes = self.classes(target, around is not None)
        n_classes, method = len(classes), target.method
        x = self.design[np.ix_(target.usable, terms)]
        order = np.argsort(classes)
        y, weights = order[np.searchsorted(classes[order], target.observed)], np.ones(len(x))
        if n_classes == 1:
            kind, rows = MULTINOMIAL, np.zeros((1, len(terms)))
        elif method == "lda":
            noise = normals(self.stream, n_classes * (len(terms) - 1)).reshape(n_classes, -1)
            kind, rows = MULTINOMIAL, _categorical.draw_discriminant(x, y, noise)
        else:
            if around is not None:
                reference = x if around is target.usable else self.design[around][:, terms]
                points, labels, lightness = _categorical.pseudo_rows(
                    reference, n_classes, merged=method == "polyreg" and n_classes > 2
                )
                x, y = np.vstack([x, points]), np.append(y, labels)
                weights = np.append(weights, lightness)
            kind, rows = self._draw_likelihood_model(target, terms, (x, y, weights, n_classes))
        coefficients = np.zeros((len(rows), len(self.gram)))
        coefficients[:, terms] = rows
        outcomes = classes[::-1].copy() if method == "logreg" else classes
        return Conditional(target.column, kind, coefficients, outcomes, NOTHING)

    def _draw_likelihood_model(
        self, target: Target, terms: Positions, data: tuple[Matrix, Positions, Matrix, int]
    ) -> tuple[int, Matrix]:
        method, n_classes = target.method, data[-1]
        fit = _categorical.fit_ordered if method == "polr" else _categorical.fit_multinomial
        last_terms, last = self.last_fits.get(target.column, (b"", None))
        near = last if self.resumes_fits and last_terms == terms.tobytes() else None
        parameters, information = fit(*data, near, self.resumes_fits)
        if len(parameters) < len(target.usable):  # An overfitted model is a worse start than none.
            self.last_fits[target.column] = terms.tobytes(), (parameters, information)
        if self.draws_parameters(method):
            noise = normals(self.stream, len(parameters))
            parameters = parameters + _categorical.posterior_noise(information, noise)
        if method == "logreg":
            return CUMULATIVE, parameters[None]
        if method == "polyreg":
            return MULTINOMIAL, np.append(np.zeros(len(terms)), parameters).reshape(n_classes, -1)
        thresholds, slopes = np.split(parameters, [n_classes - 1])
        slopes = np.tile(-slopes, (n_classes - 1, 1))
        return CUMULATIVE, np.column_stack([np.sort(thresholds), slopes])
