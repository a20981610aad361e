"""A final model, as users see it."""

import os
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from labimbalance import storage
from labimbalance._core.records import recast
from labimbalance._numeric.arrays import Matrix
from labimbalance.api._evaluation import Evaluation
from labimbalance.api._monitoring import Monitoring
from labimbalance.errors import InputError
from labimbalance.export import DialectName, export_model
from labimbalance.formulas import Formulas
from labimbalance.report import (
    model_as_html,
    model_as_text,
)
from labimbalance.scoring import (
    Labelled,
    Method,
    ModelRecord,
    NewTable,
    ScoringOptions,
    cutoff_rules,
    drift_of,
    evaluate,
    recalibrate,
    risks_of,
    score_table,
    with_cutoff,
)
from labimbalance.scoring.explain import TOLERANCE, explain, explain_patient, reasons_for
from labimbalance.scoring.monitor import USUAL_VARIATION, Baseline, Every, monitor
from labimbalance.storage.fingerprint import fingerprint
from labimbalance.tables.reader import TableLike

if TYPE_CHECKING:
    from labimbalance._display.plotting import Picture


class FinalModel(ModelRecord):
    """A model for use on new patients, as `Study.final_model` or `load_model` gives it.

    Print it to read what it needs and how well it did. `score_table` gives each new patient's risk
    and call, `evaluate` and `monitor` check it on later patients, and `export` writes it out for
    the laboratory's own systems.

    Attributes
    ----------
    recipe : str
        The name of the recipe that was fitted.
    classes : tuple of str
        The negative label and then the positive; or three or more classes.
    columns : tuple of str
        The columns that a new table must have. After variable selection, these are only the ones
        that are still needed.
    settings : dict
        What tuning chose.
    provenance : Provenance
        The training rows' counts and `data_fingerprint`, the date, the software versions, and the
        `updates` that `recalibrate` and `with_cutoff` made.
    rules : ReadingRules
        How the training table was read. New tables are read in the same way.

    Examples
    --------
    The examples of the methods all start from this `model`, and from these `new` patients.

    >>> data = li.simulate_hepatitis(1000, 100)
    >>> recipe = li.Recipe(model="equation")
    >>> model = li.run_study(data, "HBsAg", recipes=recipe, cv=5).final_model()
    >>> new = li.simulate_hepatitis(600, 60, random_state=1)
    >>> model.performance.loc[["auc"]].round(2)
            estimate   low  high
    metric
    auc         0.82  0.77  0.87
    """

    def score_table(
        self,
        data: TableLike,
        *,
        reasons: int = 0,
        required: str | Sequence[str] = (),
        check_units: bool = True,
        **reading: Unpack[ScoringOptions],
    ) -> pd.DataFrame:
        """A `risk`, a `call` and a `note` for each row of a raw export, in order.

        Parameters
        ----------
        data : path, DataFrame or LabTable
            With the model's `columns`, in any order or letter case. Others are ignored.
        reasons : int, default 0
            Add a column `reasons`, with up to this many of `explain`'s contributions in words.
        required : str or list of str
            Predictors without which a row is called Incomplete, beside the model's own `required`.
        check_units : bool, default True
            Stop if a column's results, or a newly stated unit, fit a change of unit. A unit that
            differs from the one stated in training is always an error.
        columns : dict, optional
            For another site's table: from each of its headings to the model's.
        units : dict, optional
            From a heading to its unit, or to a factor. Results are converted to the model's unit.
        without : str or list of str, optional
            The model's columns that this site does not measure. They are missing in every row.
        outcomes, each_specimen : optional
            For an export with a row for each result, as in `pivot_results`: a table of each row's
            moment of prediction, or True to score every specimen.
        dayfirst : bool, optional
            Whether 01/02 is 1 February, if the dates do not settle it.
        **reading
            `sheet`, `header`, `separator`, `encoding`, `decimal` or `hidden_rows`, as in
            `read_table`.

        Returns
        -------
        DataFrame
            The ids come first, and for a file its `source_row`. A nearly empty row has no risk or
            call, and its note says why. A row whose missing results could change its call is
            Incomplete, and its note names the tests to add. With three or more classes, `risk` is
            that of the class that is called, and each class has a `risk_` column.

        Examples
        --------
        >>> scores = model.score_table(new)
        >>> scores.loc[[0, 29], ["Patient ID", "risk", "call"]].round(2)
           Patient ID  risk      call
        0   SIM100517  0.04  Negative
        29  SIM100522  0.26  Positive
        """
        table = NewTable.open(data, self.rules, reading)
        scores = score_table(self, table, check_units, required)
        if reasons != 0:
            scores["reasons"] = reasons_for(self, table, reasons)
        return scores

    def explain(
        self,
        data: TableLike,
        *,
        label: str | None = None,
        tolerance: float = TOLERANCE,
        check_units: bool = True,
        **reading: Unpack[ScoringOptions],
    ) -> pd.DataFrame:
        """Each predictor's contribution to each row's log-odds, against a typical patient.

        Parameters
        ----------
        data, check_units, columns, units, without, **reading
            As in `score_table`.
        label : str, optional
            The class whose risk is explained. By default that of `score_table`'s `risk`.
        tolerance : float, default 0.02
            The standard error to reach, in log-odds, where a model's Shapley values are sampled.

        Returns
        -------
        DataFrame
            A column for each of `columns`, and `baseline`. A row sums to logit(`risk`), or is NaN
            if it has none. `attrs["standard_error"]` is the largest of any value; 0 if exact.

        Examples
        --------
        >>> patient = new.head(1).assign(**{"ALT (U/L)": 150})
        >>> model.explain(patient)[["ALT (U/L)"]].round(1)
           ALT (U/L)
        0        1.5
        """
        table = NewTable.open(data, self.rules, reading)
        return explain(self, table, check_units, label, tolerance)

    def plot_explanation(
        self,
        data: TableLike,
        *,
        patient: object = None,
        row: Hashable = None,
        max_predictors: int = 10,
        label: str | None = None,
        tolerance: float = TOLERANCE,
        check_units: bool = True,
        **reading: Unpack[ScoringOptions],
    ) -> "Picture":
        """Draw how one row's results lead to its risk. The figure shows no identifier.

        Parameters
        ----------
        data, label, tolerance, check_units, columns, units, without, **reading
            As in `explain`.
        patient : optional
            The row's id, in any of the id columns that `score_table` gives.
        row : optional
            A file's `source_row`, or a DataFrame's index label. A table of one row needs neither.
        max_predictors : int, default 10
            The most predictors that get a bar of their own. The rest share one.

        Returns
        -------
        matplotlib.figure.Figure
            A notebook shows it, and its `savefig` method saves it.

        Examples
        --------
        >>> figure = model.plot_explanation(new, row=1)
        >>> figure.savefig("explanation.png")
        >>> figure.axes[0].get_xlabel()
        'Risk, on a log-odds scale'
        """
        from labimbalance.plots.waterfall import waterfall

        table = NewTable.open(data, self.rules, reading)
        found = explain_patient(self, table, patient, row, check_units, label, tolerance)
        return waterfall(self, found, max_predictors)

    def predict_risk(self, X: TableLike | ArrayLike, *, check_units: bool = True) -> Matrix:
        """The risks alone, without the calls and notes of `score_table`.

        Parameters
        ----------
        X : path, DataFrame, LabTable or array
            Anything that `score_table` takes, or rows of values in the order of `columns`.
        check_units : bool, default True
            As in `score_table`.

        Returns
        -------
        ndarray
            A risk from 0 to 1 for each row, or NaN for a nearly empty row. With three or more
            classes there is a column for each.

        Examples
        --------
        >>> model.predict_risk(new.head(2)).round(2)
        array([0.04, 0.14])
        """
        if isinstance(X, np.ndarray | list | tuple):
            rows = X if isinstance(X, np.ndarray) else np.array(X, object)
            if rows.ndim != 2 or rows.shape[1] != len(self.columns):
                raise InputError(
                    f"X has the shape {rows.shape}.",
                    f"Give rows of {len(self.columns)} values, in the order of the model's "
                    "columns.",
                )
            X = pd.DataFrame(rows, columns=self.columns).infer_objects()
        return risks_of(self, self.reader.read(NewTable.open(X, self.rules, {}), check_units))

    def drift(self, data: TableLike, **reading: Unpack[ScoringOptions]) -> pd.DataFrame:
        """How each column of a new table differs from the training rows. No outcome is needed.

        Nearly empty rows are left out, as they were in training.

        Parameters
        ----------
        data, columns, units, without, **reading
            As in `score_table`.

        Returns
        -------
        DataFrame
            A row for each of `columns`, with those that have `drifted` first, and the `reason`.
            `training` and `new` are medians, and `shift` is the change in training SDs.
            `stats.drift_table` describes the other columns.

        Examples
        --------
        >>> biased = new.assign(**{"ALT (U/L)": new["ALT (U/L)"] * 1.5})
        >>> model.drift(biased).query("drifted")[["training", "new", "reason"]]
                   training   new  reason
        column
        ALT (U/L)      27.0  39.0  higher
        """
        table = NewTable.open(data, self.rules, reading)
        rows = self.reader.read(table, check_units=False)
        return drift_of(self, rows, rows.has_enough, table.patients())

    def evaluate(
        self,
        data: TableLike,
        *,
        outcome: str | None = None,
        patient_id: str | Literal[False] | None = None,
        practice: Formulas | None = None,
        subgroups: Formulas = (),
        check_units: bool = True,
        **reading: Unpack[ScoringOptions],
    ) -> Evaluation:
        """Test the model on later or outside patients whose outcomes are known.

        Parameters
        ----------
        data : path, DataFrame or LabTable
            As in `score_table`, with the outcome too.
        outcome, patient_id : str, optional
            These columns, if their names have changed. Outcomes are read by the training rule.
        practice, subgroups : optional
            As in `run_study`, in the model's column names and units. By default the model is
            compared with its study's rules.
        check_units, columns, units, without, **reading
            As in `score_table`.

        Returns
        -------
        Evaluation
            Print it for the finding, or write it out with its `report` method.

        Examples
        --------
        >>> model.evaluate(new).metrics.loc[["auc"]].round(2)
                estimate   low  high
        metric
        auc         0.79  0.72  0.85
        """
        table = NewTable.open(data, self.rules, reading)
        found = evaluate(self, table, outcome, patient_id, check_units, practice, subgroups)
        return recast(found, Evaluation)

    def recalibrate(
        self,
        data: TableLike,
        *,
        method: Method = "auto",
        cutoff: str | Mapping[str, float] | None = None,
        equivocal: str | Mapping[str, float] | Literal[False] | None = None,
        outcome: str | None = None,
        patient_id: str | Literal[False] | None = None,
        check_units: bool = True,
        **reading: Unpack[ScoringOptions],
    ) -> "FinalModel":
        """A new model whose risks and cut-off fit these patients. It ranks them as this one does.

        Its `performance` is cross-validated in `data`, and `drift` and `monitor` then compare with
        `data`.

        Parameters
        ----------
        data : path, DataFrame or LabTable
            With outcomes, for at least ten patients in each class.
        method : "auto", "intercept" or "slope"
            "slope" refits both intercept and slope. "auto" does so with 200 patients in each class,
            or where a likelihood-ratio test rejects the present slope.
        cutoff, equivocal : str, optional
            Rules, as in `run_study`; by default the model's own. False removes an equivocal zone.
        outcome, patient_id, check_units, columns, units, without, **reading
            As in `evaluate`.

        Returns
        -------
        FinalModel
            The new model, whose `parent` is this one's `fingerprint`. This one is unchanged.

        Examples
        --------
        >>> rarer = li.simulate_hepatitis(1000, 30, random_state=2)
        >>> local = model.recalibrate(rarer)
        >>> print(round(local.score_table(rarer)["risk"].mean(), 2))
        0.03
        >>> local.parent == model.fingerprint
        True
        """
        rules, table = (
            cutoff_rules(self, cutoff, equivocal),
            NewTable.open(data, self.rules, reading),
        )
        found = Labelled.read(self, table, outcome, patient_id, check_units)
        return recast(recalibrate(self, self.fingerprint, found, method, rules), FinalModel)

    def with_cutoff(
        self,
        rule: str | Mapping[str, float],
        data: TableLike | None = None,
        *,
        equivocal: str | Mapping[str, float] | Literal[False] | None = None,
        outcome: str | None = None,
        patient_id: str | Literal[False] | None = None,
        check_units: bool = True,
        **reading: Unpack[ScoringOptions],
    ) -> "FinalModel":
        """A new model with the same risks, and another cut-off.

        Parameters
        ----------
        rule : str
            As `run_study`'s `cutoff`, such as "sensitivity=0.9" or "risk=0.05".
        data : path, DataFrame or LabTable, optional
            Patients with outcomes, to choose it on. By default it is chosen from the counts that
            the model keeps of its own cross-validation.
        equivocal, outcome, patient_id, check_units, columns, units, without, **reading
            As in `recalibrate`.

        Returns
        -------
        FinalModel
            The new model, whose `parent` is this one's `fingerprint`. This one is unchanged.

        Examples
        --------
        >>> sensitive = model.with_cutoff("sensitivity=0.9")
        >>> sensitive.performance.loc[["sensitivity"], ["estimate"]].round(2)
                     estimate
        metric
        sensitivity      0.91
        """
        rules, found = cutoff_rules(self, rule, equivocal, "rule"), None
        if data is not None:
            table = NewTable.open(data, self.rules, reading)
            found = Labelled.read(self, table, outcome, patient_id, check_units)
        return recast(with_cutoff(self, self.fingerprint, found, rules), FinalModel)

    def monitor(
        self,
        data: TableLike,
        *,
        date: str,
        every: Every | None = None,
        baseline: Baseline | None = None,
        variation: float = USUAL_VARIATION,
        outcome: str | None = None,
        patient_id: str | Literal[False] | None = None,
        **reading: Unpack[ScoringOptions],
    ) -> Monitoring:
        """Control charts of the model's calls, analytes and any outcomes, with alarms.

        Parameters
        ----------
        data : path, DataFrame or LabTable
            As in `score_table`, for the rows since the model came into use.
        date : str
            A column of dates, years, or labels such as "2017-2018".
        every : "day", "week", "month", "quarter" or "year", optional
            By default dates go by month, and each label is a period.
        baseline : period, or the first and the last, optional
            Such as `("2024-01", "2024-06")`: the reference, in place of the training summary.
        variation : float, default 0.04
            How far a mean moves between stable periods beyond chance, in SDs among patients.
        outcome, patient_id : str, optional
            As in `evaluate`. Outcomes may be absent, or only partly known.
        columns, units, without, dayfirst, **reading
            As in `score_table`. A change of unit is an alarm here, and not an error.

        Returns
        -------
        Monitoring
            Print it for the finding, or write it out with its `report` method.

        Examples
        --------
        >>> dated = new.assign(Collected=["2024-01-15", "2024-02-15", "2024-03-15"] * 200)
        >>> model.monitor(dated, date="Collected", every="month").table[["rows", "alarm"]]
                 rows  alarm
        period
        2024-01   200  False
        2024-02   200  False
        2024-03   200  False
        """
        table = NewTable.open(data, self.rules, reading)
        dayfirst = reading.get("dayfirst")
        found = monitor(
            self, table, date, every, baseline, variation, outcome, patient_id, dayfirst
        )
        return recast(found, Monitoring)

    def save(self, path: str | os.PathLike[str], *, keep_patient_rows: bool = False) -> Path:
        """Write the model to one file, which `load_model` opens.

        Parameters
        ----------
        path : path
            The file to write.
        keep_patient_rows : bool, default False
            k-NN, KNN imputation and an exact SVM cannot work without training rows, so they are
            saved only if this is True. No other model's file holds a patient's row.

        Returns
        -------
        pathlib.Path
            The file that was written.

        Examples
        --------
        >>> model.save("hbsag.model").name
        'hbsag.model'
        """
        return storage.save_model(self, path, keep_patient_rows)

    @cached_property
    def fingerprint(self) -> str:
        """A short code that identifies the model. Saving keeps it, and every export carries it."""
        return fingerprint(self)

    def export(self, path: str | os.PathLike[str], *, dialect: DialectName | None = None) -> Path:
        """Write the model for use outside Python, with invented cases that verify it there.

        Parameters
        ----------
        path : path
            Its ending chooses a `.sql` query, an `.R` script, an `.xlsx` calculator or an `.html`
            build sheet. An equation or a points score can be written as any of these, and every
            default recipe as `.R`. The query reads a table or view called `results`, and its
            verification goes beside it, in `<name>.check.sql`.
        dialect : "sqlite", "postgresql", "sqlserver" or "oracle", optional
            For `.sql`; by default "sqlite".

        Returns
        -------
        pathlib.Path
            The file that was written.

        Examples
        --------
        >>> model.export("hbsag.sql", dialect="postgresql").name
        'hbsag.sql'
        """
        return export_model(self, path, dialect, self.fingerprint)

    def __repr__(self) -> str:
        return model_as_text(self)

    def _repr_html_(self) -> str:
        return model_as_html(self)


def load_model(path: str | os.PathLike[str]) -> FinalModel:
    """Open a model that `FinalModel.save` wrote. No code from the file is run.

    It raises an `InputError` if the file is damaged, is not a model, or is from a newer release; or
    if the model no longer gives a typical patient the score that it gave when it was saved.

    Parameters
    ----------
    path : path
        The saved file.

    Returns
    -------
    FinalModel
        It gives the same risks as the model that was saved.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50)
    >>> study = li.run_study(data, "HBsAg", recipes=li.Recipe(model="logistic"), cv=3)
    >>> path = study.final_model().save("hbsag.model")
    >>> li.load_model("hbsag.model").recipe
    'Logistic regression'
    """
    return recast(storage.open_model(path), FinalModel)
