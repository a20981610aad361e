"""Who a study's patients were, and what its recipes did with them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labimbalance.stats import describe_by_outcome, missing_by_outcome
from labimbalance.study._indices import LabIndices
from labimbalance.study._privacy import pool_rare_levels
from labimbalance.study._record import Record
from labimbalance.study._splits import patient_codes, patient_labels
from labimbalance.study._tables import balancing_table, selection_table, tuning_table


class Description(Record):
    def class_counts(self) -> pd.DataFrame:
        """Each class's `rows`, their `share` of all rows, and its distinct `patients`."""
        rows = pd.DataFrame({"class": self.cohort.labels, "patient": patient_codes(self.cohort)})
        table = rows.groupby("class")["patient"].agg(rows="size", patients="nunique")
        table.index = pd.Index(self.cohort.classes, name="class")
        return table.assign(share=table["rows"] / len(rows))

    def cohort_table(self) -> pd.DataFrame:
        """Each predictor in each class, with tests, from one row for each patient.

        That row is the patient's first positive one, or else their first. With more than two
        classes, it is their first in the rarest class that they have. Levels that fewer than five
        patients share are pooled.
        """
        labels, patients = self.cohort.labels, patient_codes(self.cohort)
        counted = patient_labels(patients, labels)[patients] if self.cohort.is_multiclass else 1
        order = np.argsort(labels != counted, kind="stable")
        rows = order[np.unique(patients[order], return_index=True)[1]]
        classes = {name: marked[rows] for name, marked in self._rows_by_class().items()}
        shown = pool_rare_levels(self.cohort.predictors, patients)
        return describe_by_outcome(shown.take(rows), classes)

    def missingness(self) -> pd.DataFrame:
        """Each predictor's gaps, overall and by outcome."""
        return missing_by_outcome(self.cohort.predictors, self._rows_by_class())

    def _rows_by_class(self) -> dict[str, NDArray[np.bool_]]:
        cohort = self.cohort
        if cohort.is_multiclass:
            return {name: cohort.labels == code for code, name in enumerate(cohort.classes)}
        return {"positive": cohort.is_positive, "negative": ~cohort.is_positive}

    def balancing(self) -> pd.DataFrame:
        """By recipe and class, the mean rows `before` balancing, `requested` and `achieved`.

        `note` says why a sampler fell short.
        """
        return balancing_table(self.cohort, self.splits, self.completed)

    def tuning(self) -> pd.DataFrame:
        """For each candidate of each tuned recipe: its mean inner metric, and how often it won."""
        return tuning_table(self.recipes, self.completed)

    def selection_frequency(self) -> pd.DataFrame:
        """For each recipe that selects, the share of its selectors that kept each predictor."""
        return selection_table(self.cohort, self.completed)

    def lab_indices(self) -> pd.DataFrame:
        """The lab indices that this table allows, and the `columns` that each is made from.

        Only recipes with `prepare="lab_indices"` use them.
        """
        formulas = LabIndices().fit(self.cohort.predictors).formulas_
        columns = [tuple(powers) for powers in formulas.values()]
        return pd.DataFrame({"columns": columns}, pd.Index(list(formulas), name="lab_index"))
