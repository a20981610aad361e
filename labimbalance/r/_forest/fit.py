"""What a fitted `random_forest` offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labimbalance._numeric.arrays import Floats
from labimbalance.errors import InputError, arg, check_choice, must_be
from labimbalance.models.forest.growth import Forest
from labimbalance.r._arguments import by_level, check_flags, refuse_unsupported, with_abbreviations
from labimbalance.r._forest.growth import Growth, winners
from labimbalance.r._forest.results import (
    by_tree,
    classes_by_tree,
    confusion,
    proximities,
    rate_table,
)
from labimbalance.r._frames import ModelFrame, labelled, with_attributes
from labimbalance.r._model_call import Coding, Predictors
from labimbalance.r._stream import unsaved_stream

PerClass = Sequence[float] | Mapping[Any, float] | None


def cutoff_shares(cutoff: PerClass, levels: pd.Index) -> Floats:
    if cutoff is None:
        return np.full(len(levels), 1 / len(levels))
    shares = by_level("cutoff", cutoff, levels.tolist())
    if shares.sum() > 1 + 1e-12:
        raise InputError(
            f"{arg('cutoff')} must sum to at most 1, and {cutoff!r} sums to {shares.sum():g}."
        )
    return shares


class Shown(NamedTuple):
    """The arguments that choose how results are given."""

    proximity: bool
    oob_prox: bool
    norm_votes: bool


@dataclass(repr=False, eq=False)
class ForestFit:
    """A fitted `random_forest`.

    Attributes
    ----------
    ntree, mtry : int
        The number of trees, and of predictors tried at each split.
    same_as_r : bool
        Whether R grows exactly these trees from the same seed. It is False when tied values meet
        class weights that are not whole numbers. The forests then agree only in distribution.

    Examples
    --------
    >>> data = li.simulate_hepatitis(200, 40, missing=0)[["ALT (U/L)", "AST (U/L)", "HBsAg"]]
    >>> fit = li.r.random_forest("HBsAg ~ .", data, ntree=101, seed=1)
    >>> round(fit.oob_error, 3)
    0.16
    """

    ntree: int
    mtry: int
    same_as_r: bool
    _growth: Growth
    _coding: Coding
    _shown: Shown

    def __repr__(self) -> str:
        caveat = "" if self.same_as_r else "\nIt matches R's in distribution, not tree for tree."
        size = f"{self.ntree:,} trees, {self.mtry} variables tried at each split{caveat}"
        if self.type == "unsupervised":
            return f"Unsupervised random_forest: {size}"
        return (
            f"random_forest of {self._frame.outcome}: {size}\n"
            f"Out-of-bag error rate: {self.oob_error:.2%}\n{self.confusion}"
        )

    @property
    def _frame(self) -> ModelFrame:
        return self._growth.plan.frame

    @property
    def _forest(self) -> Forest:
        return self._growth.forest

    @property
    def _real(self) -> slice:
        """The rows that were given, without an unsupervised forest's scrambled ones."""
        return slice(len(self._frame.codes) // (2 if self.type == "unsupervised" else 1))

    def _need_outcome(self) -> None:
        if self.type == "unsupervised":
            raise InputError("An unsupervised forest has no classes.", f"Fit it with {arg('y')}.")

    @property
    def type(self) -> str:
        """Either "classification" or "unsupervised"."""
        return "unsupervised" if self._growth.plan.is_unsupervised else "classification"

    @property
    def classes(self) -> list[Any]:
        """The outcome's levels."""
        return self._frame.levels.tolist()

    @property
    def mean_decrease_gini(self) -> pd.Series:
        """Each predictor's Gini importance."""
        names = list(self._frame.columns.names)
        return pd.Series(self._forest.mean_decrease_gini, names, name="MeanDecreaseGini")

    def importance(self, type: Literal[1, 2] | None = None, scale: bool = True) -> pd.DataFrame:
        """R's `importance`: how much each predictor matters to the forest.

        Parameters
        ----------
        type : 1 or 2, optional
            1 is the accuracy lost by shuffling, which needs a forest grown with `importance=True`.
            2 is the decrease in Gini impurity. By default it gives all that there is.
        scale : bool, default True
            Divide the losses of accuracy by their standard errors.

        Returns
        -------
        DataFrame
            A row for each predictor, under R's headings.

        Examples
        --------
        >>> fit.importance().round(1)
                   MeanDecreaseGini
        ALT (U/L)              28.6
        AST (U/L)              33.3
        """
        check_flags(scale=scale)
        if type not in (None, 1, 2):
            raise must_be("type", "1 (accuracy), 2 (Gini) or None", type)
        if type == 1 and not self._growth.plan.rules.permute:
            raise InputError(
                f"{arg('type', 1)} needs a forest that was grown with {arg('importance', True)}."
            )
        gini = self.mean_decrease_gini.to_frame()
        if type == 2 or not self._growth.plan.rules.permute:
            return gini
        means, errors = self._forest.mean_decrease_accuracy()
        if scale:
            means = means / np.where(errors < np.finfo(np.float64).eps, 1, errors)
        losses = pd.DataFrame(means, gini.index, [*self._frame.levels, "MeanDecreaseAccuracy"])
        return losses.iloc[:, -1:] if type == 1 else pd.concat([losses, gini], axis=1)

    @property
    def oob_times(self) -> pd.Series:
        """For each training row, the number of trees that did not draw it."""
        times = pd.Series(self._forest.tallies.oob_votes.sum(axis=1), self._frame.index)
        return times.iloc[self._real]

    @property
    def votes(self) -> pd.DataFrame:
        """For each training row, the share of those trees that vote for each class."""
        return self._oob_votes(self._shown.norm_votes)

    def _oob_votes(self, as_shares: bool) -> pd.DataFrame:
        votes = pd.DataFrame(self._forest.tallies.oob_votes, self._frame.index, self._frame.levels)
        return votes.iloc[self._real] / (self.oob_times.to_numpy()[:, None] if as_shares else 1)

    @property
    def predicted(self) -> pd.Series:
        """The out-of-bag class of each training row."""
        self._need_outcome()
        frame = self._frame
        return labelled(self._forest.tallies.oob_labels, frame.levels, frame.index, frame.outcome)

    @property
    def oob_error(self) -> float:
        """The share of out-of-bag classes that are wrong: the last `err.rate` in R."""
        self._need_outcome()
        called = self._forest.tallies.oob_labels
        return float(pd.Series(called != self._frame.codes)[called >= 0].mean())

    @property
    def confusion(self) -> pd.DataFrame:
        """True classes by out-of-bag classes, with each true class's error rate."""
        self._need_outcome()
        return confusion(self._frame.codes, self._forest.tallies.oob_labels, self._frame.levels)

    @property
    def err_rate(self) -> pd.DataFrame:
        """The out-of-bag error rate after each tree, in all ("OOB") and for each class."""
        self._need_outcome()
        return rate_table(self._growth.history.oob_errors, "OOB", self._frame.levels)

    @property
    def inbag(self) -> pd.DataFrame:
        """The times that each tree drew each row."""
        return by_tree(self._growth.history.inbag, self._frame.index).iloc[self._real]

    @cached_property
    def proximity(self) -> pd.DataFrame:
        """For each pair of training rows, the share of the trees in which they share a leaf."""
        if not self._shown.proximity:
            raise InputError(
                "This forest has no proximities.", f"Fit it with {arg('proximity', True)}."
            )
        counted = self.inbag.to_numpy() == 0 if self._shown.oob_prox else None
        values, index = self._frame.values[self._real], self._frame.index[self._real]
        return proximities(self._forest, values, index, counted)

    @property
    def test(self) -> dict[str, Any]:
        """`predicted` and `votes` for `xtest`. With `ytest`, also `err_rate` and `confusion`."""
        rows, history, levels = self._growth.plan.test, self._growth.history, self._frame.levels
        if rows is None:
            raise InputError("This forest has no test rows.", f"Fit it with {arg('xtest')}.")
        votes = history.test_votes / (self.ntree if self._shown.norm_votes else 1)
        found = {
            "predicted": labelled(history.test_calls, levels, rows.labels, self._frame.outcome),
            "votes": pd.DataFrame(votes, rows.labels, levels),
        }
        if rows.codes is not None:
            found["err_rate"] = rate_table(history.test_errors, "Test", levels)
            found["confusion"] = confusion(rows.codes, history.test_calls, levels)
        return found

    def treesize(self, terminal: bool = True) -> NDArray[np.int64]:
        """R's `treesize`: the size of each tree.

        Parameters
        ----------
        terminal : bool, default True
            Count only the leaves. False counts every node.

        Returns
        -------
        ndarray
            A count for each tree.

        Examples
        --------
        >>> fit.treesize()[:5].tolist()
        [32, 30, 26, 20, 22]
        """
        sizes = self._forest.tallies.tree_sizes
        return (sizes + 1) // 2 if terminal else sizes.copy()

    @with_abbreviations
    def predict(
        self,
        new: Predictors | None = None,
        type: Literal["response", "class", "prob", "vote", "votes"] = "response",
        *,
        newdata: Predictors | None = None,
        norm_votes: bool = True,
        predict_all: bool = False,
        proximity: bool = False,
        nodes: bool = False,
        cutoff: PerClass = None,
        seed: int | None = None,
        **unsupported: Any,
    ) -> pd.Series | pd.DataFrame | dict[str, Any]:
        """Classes, or each class's share of the votes. An incomplete row gets an empty result.

        As in R, tied votes are settled at random, so a second call may differ. An odd `ntree`
        avoids ties between two classes.

        Parameters
        ----------
        new, newdata : DataFrame or array, optional
            With no rows, the result is that of the training rows, out of bag.
        type : "response", "prob" or "vote", default "response"
            Whether to give classes, shares of the votes, or votes.
        norm_votes : bool, default True
            False gives counts for "vote".
        predict_all : bool, default False
            Give a dict of the result (`aggregate`) and each tree's class (`individual`).
        proximity : bool, default False
            Give a dict of the result (`predicted`) and the new rows' `proximity`.
        nodes : bool, default False
            The result's `.nodes` has the number of each row's leaf in each tree.
        cutoff : list or dict, optional
            In place of the one that the forest was grown with.
        seed : int, optional
            As R's `set.seed` just before the call.
        **unsupported
            Any other argument of R's is refused, by name.

        Returns
        -------
        Series, DataFrame or dict
            A class for each row, or a column for each class; a dict with `predict_all` or
            `proximity`.

        Examples
        --------
        >>> fit.predict(data.head(2), type="prob").round(2)
           Negative  Positive
        0      0.97      0.03
        1      0.21      0.79
        """
        refuse_unsupported(self.predict, unsupported)
        check_choice("type", type, ("response", "class", "prob", "vote", "votes"))
        check_flags(
            norm_votes=norm_votes, predict_all=predict_all, proximity=proximity, nodes=nodes
        )
        self._need_outcome()
        new, levels = newdata if new is None else new, self._frame.levels
        as_classes, as_shares = type in ("response", "class"), type == "prob" or norm_votes
        if new is None:
            if predict_all or proximity or nodes or cutoff is not None:
                raise InputError(
                    f"Without {arg('new')}, only {arg('type')} and {arg('norm_votes')} apply.",
                    "Give the rows to predict.",
                )
            return self.predicted if as_classes else self._oob_votes(as_shares)
        usual = self._growth.plan.training.cutoff
        cutoffs = usual if cutoff is None else cutoff_shares(cutoff, levels)
        values, index = self._coding.encode(new, self._frame)
        is_complete = ~np.isnan(values).any(axis=1)
        complete = values[is_complete]
        votes, called = np.full((len(values), len(levels)), np.nan), np.full(len(values), -1)
        votes[is_complete] = self._forest.votes(complete)
        # R settles ties for every type, so a later prediction depends on it.
        merits = votes[is_complete] / self.ntree / cutoffs
        called[is_complete] = winners(merits, unsaved_stream(seed))
        if as_classes:
            result = labelled(called, levels, index, self._frame.outcome)
        else:
            result = pd.DataFrame(votes / self.ntree if as_shares else votes, index, levels)
        if nodes:
            leaves = by_tree(self._forest.leaves(complete) + 1, index[is_complete])
            result = with_attributes(result, nodes=leaves)
        found: dict[str, Any] = {}
        if predict_all:
            each = np.full((len(values), self.ntree), None, object)
            each[is_complete] = levels.to_numpy(object)[classes_by_tree(self._forest, complete)]
            found |= {"aggregate": result, "individual": by_tree(each, index)}
        if proximity:
            near = proximities(self._forest, complete, index[is_complete])
            found |= {"predicted": result, "proximity": near}
        return found or result
