"""What a study asks of its table beside the recipes: the overview, and the smaller panels.

Only a report or a saved study is sure to need them, so each is fitted when it is first used.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from labimbalance._core.threads import on_threads
from labimbalance._numeric.arrays import Codes
from labimbalance.impute import SimpleImputer
from labimbalance.models import Boosting
from labimbalance.stats import mean_over_classes
from labimbalance.study.overview import Overview, describe_table
from labimbalance.study.protocol import TRIAL_SPLITS, Protocol, Purpose
from labimbalance.study.splits import Split

_PANEL_SIZES = (1, 2, 3, 5, 8, 12, 20)


class SavedProbes(NamedTuple):
    overview: Overview
    panels: pd.DataFrame | None


@dataclass(frozen=True, eq=False)
class Probes:
    table: pd.DataFrame
    labels: Codes
    splits: list[Split]
    protocol: Protocol
    n_jobs: int | None

    @cached_property
    def overview(self) -> Overview:
        return describe_table(self.table, self.labels, self.protocol.seed_for(Purpose.OVERVIEW))

    @cached_property
    def panels(self) -> pd.DataFrame | None:
        if not self.protocol.calibrated:
            return None
        numbers = range(len(self.splits[:TRIAL_SPLITS]))
        return pd.concat(on_threads(self._try_panels, numbers, self.n_jobs))

    def _try_panels(self, number: int) -> pd.DataFrame:
        """The held-out AUC of boosting on its own top predictors, ranked on the training rows."""
        split, seed = self.splits[number], self.protocol.seed_for(Purpose.PANELS, number)
        imputer, known, truth = SimpleImputer(), self.labels[split.train], self.labels[split.test]
        train = self.table.take(split.train).dropna(axis=1, how="all")  # Such as a newer test.
        test = imputer.fit(train).transform(self.table[train.columns].take(split.test))
        train = imputer.transform(train)
        whole = Boosting(random_state=seed).fit(train, known)
        ranked = train.columns[np.argsort(-whole.feature_importances_, kind="stable")]
        rows = []
        for size in [*(size for size in _PANEL_SIZES if size < len(ranked)), len(ranked)]:
            model, names = whole, train.columns
            if size < len(ranked):
                names = ranked[:size]
                model = Boosting(random_state=seed).fit(train[names], known)
            auc = mean_over_classes("auc", truth, model.decision_function(test[names]))
            rows.append((size, auc, tuple(ranked[:size]), number + 1))
        return pd.DataFrame(rows, columns=["size", "auc", "predictors", "split"])
