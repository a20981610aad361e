"""The base of steps that drop columns. It is apart, as `SelectorMixin` is slow to import."""

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from labimbalance._core.columns import Encoded, check_names
from labimbalance._core.tags import LabMixin, LabTags
from labimbalance._numeric.arrays import Flags, Table


class ColumnFilter(SelectorMixin, LabMixin, BaseEstimator):
    support_: Flags

    def transform(self, X: Table) -> Table:
        """The kept columns, in their original order. A DataFrame keeps its types and index."""
        kept = self.get_support(indices=True)
        if not isinstance(X, pd.DataFrame | Encoded):
            return super().transform(X)
        check_names(self, X)
        if isinstance(X, Encoded):
            return Encoded(X.values[:, kept], X.columns.take(kept), X.index)  # type: ignore[return-value]
        return X.take(kept, axis=1)

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> LabTags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
