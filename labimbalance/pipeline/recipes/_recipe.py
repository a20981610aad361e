"""A recipe: the steps from a table with missing values to a score."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Literal

from sklearn.model_selection import GridSearchCV, StratifiedKFold

from labimbalance._core.estimators import Classifier, Resampler, Transformer
from labimbalance._numeric.streams import Seed, fixed_seed
from labimbalance.errors import InputError, arg, check_choice
from labimbalance.models import MultipleDownsizing
from labimbalance.models.readable.base import ReadableModel
from labimbalance.pipeline._adapting import Adaptive, Choices
from labimbalance.pipeline._catalogue import (
    CATALOGUE,
    QUICK,
    BalanceName,
    DiscretizeName,
    ImputeName,
    Method,
    ModelName,
    PrepareName,
    ScaleName,
)
from labimbalance.pipeline._pipeline import RecipePipeline
from labimbalance.pipeline._steps import Chain, Step, build_pipelines, complete_chain
from labimbalance.pipeline._tuning import (
    INNER_FOLDS,
    TUNING_METRICS,
    Candidate,
    Grid,
    candidate_settings,
    with_settings,
)
from labimbalance.pipeline._weighting import balances_itself, with_class_weights
from labimbalance.pipeline.recipes._slots import (
    check_slot,
    estimator_of,
    explanation_of,
    label_of,
    origin_of,
)
from labimbalance.stats import mean_over_classes

_WEIGHTS = (
    " Their weights come from inner cross-validation of the training rows, and are shrunk towards "
    "equal where cases are few."
)


@dataclass(frozen=True)
class Recipe:
    """One way to build a model: the steps from a table with missing values to a score.

    Give recipes to `run_study`, which fits every step on training rows alone. The steps run in the
    order below. Each takes one of the short names listed here, and any but the model can be left
    out with None. For other settings, give an estimator instead, such as
    `li.sampling.SMOTE(over=100)` or one of scikit-learn's.

    Parameters
    ----------
    name : str, optional
        By default made from the steps, such as "SMOTE + forest selection + SVM".
    prepare : name, transformer, or a tuple of them, optional
        Steps that come before imputation.

        - "lab_indices" adds AST/ALT, FIB-4, APRI and the neutrophil/lymphocyte ratio.
        - "drop_sparse" drops columns that are mostly empty, or constant.
        - "spearman" keeps one of each group of highly correlated columns.
        - "one_hot" turns each category into a 0/1 column for each level.
    impute : name or transformer, default "auto"
        What a missing value is replaced by.

        - "auto" is "median"; or None for an equation or a points score with no step in between,
          since these say what a missing value counts as.
        - "median" and "mean" use the training rows' typical result.
        - "knn" uses the five most similar rows. In a very large table it searches a sample of the
          rows, and "exact_knn" searches them all.
        - "mice" draws a plausible value, by chained equations.
    scale : name or transformer, default "auto"
        How measurements are put on one scale.

        - "auto" standardises just before any model from another library. Ours need no scaling.
        - "standard" gives a mean of 0 and an SD of 1, and "minmax" a range from 0 to 1.
        - "normal_scores" replaces results by the normal quantiles of their ranks, removing skew.
    discretize : name or transformer, optional
        Cuts measurements into intervals that suit the outcome: by Fayyad and Irani's method with
        "mdlp", or by Kerber's with "chimerge".
    discretize_first : bool, default True
        Whether to discretize before balancing or after it.
    balance : name, sampler or MultipleDownsizing, optional
        How the rare class is given more weight in training.

        - "downsize" keeps every case, and as many other rows, chosen at random.
        - "multiple_downsize" does so 11 times, fits all later steps on each set, and takes a vote.
        - "smote" makes synthetic cases between neighbouring ones, and drops some other rows.
        - "outlier_smote", "borderline_smote" and "adasyn" make more of them from the cases that are
          remote, near the border between the classes, or hard to classify.
        - "trim_sbr" adds noisy copies of cases where they are dense.
        - "oversample" repeats cases at random.
        - "tomek" drops the rows that lie closest to cases, and "smote_tomek" cleans up after SMOTE.
        - "class_weight" changes no rows, and makes the classes count equally in the model.
    select : name or transformer, optional
        "forest" keeps the five predictors that a random forest finds most important.
    model : name or classifier, default "svm"
        The kind of model.

        - "equation" and "points" are a short equation and a points score, of at most six
          predictors, which can be worked out by hand.
        - "logistic" is logistic regression, and "spline_logistic" gives each analyte a smooth
          curve.
        - "svm" is a support vector machine. In a large table it is approximate, unlike "exact_svm".
        - "forest" is a random forest of 500 trees. "balanced_forest" grows them on equal samples of
          the classes, and "small_balanced_forest" grows only 200 such trees.
        - "boosting" is gradient boosting, and "stopped_boosting" chooses its number of trees by
          cross-validation of the training rows.
        - "c45" is Quinlan's decision tree.
        - "tree", "knn", "neural_network", "bagging" and "adaboost" are scikit-learn's.
    tune : "svm", "over", dict, or a list of them, optional
        Settings to choose among, by cross-validation of the training rows. "svm" tries an SVM's
        cost and gamma, and "over" SMOTE's oversampling rate. A dict gives values for the model's
        parameters, or for another step's, as in `{"balance__over": [100, 300]}`.
    tune_metric : "average_precision" or "auc", default "average_precision"
        What the chosen settings must do best on.
    weighted : bool, default False
        For a blend, whether inner folds choose its members' weights.
    quick : bool, default False
        Bound the two costliest steps. "forest" selection grows 100 trees on at most 500 rows of
        each class, and "multiple_downsize" fits fewer than 11 models if the outcome is common.

    Examples
    --------
    >>> recipe = li.Recipe(impute="knn", balance="smote", select="forest", model="svm")
    >>> recipe.name
    'KNN imputation + SMOTE + forest selection + SVM'
    """

    name: str | None = None
    _: KW_ONLY
    prepare: PrepareName | Transformer | tuple[PrepareName | Transformer, ...] | None = None
    impute: ImputeName | Transformer | None = "auto"
    scale: ScaleName | Transformer | None = "auto"
    discretize: DiscretizeName | Transformer | None = None
    discretize_first: bool = True
    balance: BalanceName | Resampler | MultipleDownsizing | None = None
    select: Literal["forest"] | Transformer | None = None
    model: ModelName | Classifier | tuple["Recipe", ...] = "svm"
    tune: Grid | Sequence[Grid] | None = None
    tune_metric: Literal["average_precision", "auc"] = "average_precision"
    weighted: bool = False
    quick: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.prepare, list):
            object.__setattr__(self, "prepare", tuple(self.prepare))
        if not self.members:
            for slot in CATALOGUE:
                for value in self._values(slot):
                    check_slot(slot, value)
        if self.impute == "auto":
            object.__setattr__(self, "impute", self._usual_imputer())
        if self.members:
            self._check_blend()
        else:
            check_choice("tune_metric", self.tune_metric, TUNING_METRICS)
            self._check_choices()
            if self.tune is not None or self.balance == "class_weight":
                self.chains(self.candidates()[0])  # Refuses what cannot be built.
        if self.name is None:
            object.__setattr__(self, "name", self._own_name())
        elif not isinstance(self.name, str) or not self.name.strip():
            raise InputError(f"A recipe's name must be some text, not {self.name!r}.")

    @classmethod
    def blend(
        cls, recipes: Sequence["Recipe"], name: str = "Blend", *, weighted: bool = False
    ) -> "Recipe":
        """A recipe that averages other recipes' scores.

        In a study that also runs those recipes, it needs no further fitting.

        Parameters
        ----------
        recipes : list of Recipe
            The members, none of which may be tuned.
        name : str, default "Blend"
            What the report calls it.
        weighted : bool, default False
            Learn the members' weights on inner folds. With few cases they stay near equal.

        Returns
        -------
        Recipe
            The blend, to give to `run_study`.

        Examples
        --------
        >>> members = li.recipe_grid(model=["boosting", "logistic"])
        >>> [member.name for member in li.Recipe.blend(members).members]
        ['Boosting', 'Logistic regression']
        """
        if not recipes or not all(isinstance(recipe, Recipe) for recipe in recipes):
            raise InputError("A blend needs a list of Recipe objects.")
        return cls(name, impute=None, scale=None, model=tuple(recipes), weighted=weighted)

    @property
    def members(self) -> tuple["Recipe", ...]:
        """The recipes in a blend; otherwise nothing."""
        members = self.model if isinstance(self.model, tuple) else ()
        return members if all(isinstance(member, Recipe) for member in members) else ()

    @property
    def balances(self) -> bool | None:
        """Whether any step resamples or weights the classes. None for a blend of both kinds."""
        if self.members:
            answers = {member.balances for member in self.members}
            return answers.pop() if len(answers) == 1 else None
        return self.balance is not None or balances_itself(self.estimator("model"))

    @property
    def choices(self) -> Choices:
        """Internal: what inner folds settle from one fit of each chain; false if nothing."""
        if not self.members:
            return Choices((self.model == "stopped_boosting",), False)
        stops, weighted = zip(*(member.choices for member in self.members), strict=True)
        return Choices(flat := sum(stops, ()), len(flat) > 1 and (self.weighted or any(weighted)))

    @property
    def needs_inner_folds(self) -> bool:
        """Internal: whether it does even in a study that is not calibrated."""
        return self.tune is not None or bool(self.choices)

    def _check_choices(self) -> None:
        if self.weighted:
            raise InputError(
                f"{arg('weighted')} is for a blend's members.",
                f"To weight the classes, give {arg('balance', 'class_weight')}.",
            )
        if self.choices and isinstance(self.estimator("balance"), MultipleDownsizing):
            raise InputError(
                "Boosting cannot stop early under multiple downsizing.",
                f"Give {arg('model', 'boosting')}, and tune its n_estimators.",
            )

    def _check_blend(self) -> None:
        if self.slots() != ["model"] or any(r.tune is not None for r in (self, *self.members)):
            raise InputError(
                "A blend has no steps of its own, and cannot hold tuned recipes.",
                "Make it with Recipe.blend, from recipes with fixed settings.",
            )

    def _usual_imputer(self) -> Literal["median"] | None:
        between = {*self.slots()} - {"prepare", "impute", "model"}
        if self.balance == "class_weight":
            between.remove("balance")
        is_readable = self.model in ("equation", "points") or isinstance(self.model, ReadableModel)
        return None if is_readable and not between else "median"

    def _own_name(self) -> str:
        usual = self._usual_imputer()
        mentioned = [slot for slot in self.slots() if slot != "impute" or self.impute != usual]
        name = " + ".join(self.label(slot) for slot in mentioned)
        remarks = ["no imputation"] * (self.impute is None and usual is not None)
        remarks += ["unscaled"] * (self.scale is None)
        remarks += ["quick"] * any(self._shortened(slot) for slot in self.slots())
        if tuned := [key.rpartition("__")[2] for key in self.candidates()[0]]:
            remarks.append(f"tuned {' and '.join(tuned)}")
        name += f" ({', '.join(remarks)})" if remarks else ""
        return name if name.startswith("k-") else name[0].upper() + name[1:]

    def _values(self, slot: str) -> tuple[Any, ...]:
        value = getattr(self, slot)
        return value if slot == "prepare" and isinstance(value, tuple) else (value,)

    def _shortened(self, slot: str) -> Method | None:
        value = getattr(self, slot)
        return QUICK.get((slot, value)) if self.quick and isinstance(value, str) else None

    def slots(self) -> list[str]:
        """Internal: the slots in use, in the order that they run."""
        middle = ["discretize", "balance"] if self.discretize_first else ["balance", "discretize"]
        order = ["prepare", "impute", "scale", *middle, "select", "model"]
        return [slot for slot in order if getattr(self, slot) not in (None, "auto", ())]

    def label(self, slot: str) -> str:
        """Internal: what is in a slot, in words."""
        if slot == "model" and self.members:
            return "blend of " + ", ".join(str(member.name) for member in self.members)
        return " + ".join(label_of(slot, value) for value in self._values(slot))

    def explanations(self) -> list[tuple[str, str]]:
        """What each step does, in the words of the report's Methods section.

        Returns
        -------
        list of (str, str)
            Each step's name, and a sentence about it.

        Examples
        --------
        >>> dict(recipe.explanations())["KNN imputation"]
        'Missing values take the mean of the five most similar training rows with that result.'
        """
        if self.members:
            names = "; ".join(str(member.name) for member in self.members)
            parts = [pair for member in self.members for pair in member.explanations()]
            text = f"The mean score of these recipes: {names}."
            return [*parts, (str(self.name), text + _WEIGHTS * self.choices.weighted)]
        steps = [
            (short.label, short.explanation)
            if (short := self._shortened(slot))
            else (label_of(slot, value), explanation_of(slot, value))
            for slot in self.slots()
            for value in self._values(slot)
        ]
        if self.tune is None:
            return steps
        tuned = ", ".join(self.candidates()[0])
        return [*steps, (f"Tuning of {self.name}", f"It replaces the usual value of: {tuned}.")]

    def estimator(self, slot: str) -> Any:
        """Internal: what is in a slot, as an estimator."""
        return estimator_of(slot, self._shortened(slot) or getattr(self, slot))

    def candidates(self) -> list[Candidate]:
        """Internal: the settings that tuning tries; one empty setting if it is not tuned."""
        return candidate_settings(self.tune)

    def chains(self, settings: Candidate | None = None) -> list[Chain]:
        """Internal: the steps to run: one chain, or one for each member of a blend."""
        if self.members:
            return [chain for member in self.members for chain in member.chains()]
        steps = [
            Step(f"{slot}_{i + 1}" if i else slot, estimator, origin_of(value))
            for slot in self.slots()
            for i, given in enumerate(self._values(slot))
            if (estimator := estimator_of(slot, value := self._shortened(slot) or given))
            is not None
        ]
        steps = with_settings(steps, settings or {})
        if self.balance == "class_weight":
            _, model, origin = steps[-1]
            steps[-1] = Step("model", with_class_weights(model), (origin, "weighted"))
        return [complete_chain(steps, scale_for_model=self.scale == "auto")]

    def build(self, random_state: Seed = None) -> RecipePipeline:
        """The recipe as an imbalanced-learn pipeline, to fit and test in your own code.

        A recipe that is tuned, stops early or learns weights becomes a search whose folds know
        nothing of patients. Where patients repeat, use `run_study` and its `final_model` instead.

        Parameters
        ----------
        random_state : int, optional
            The seed for every step that has none of its own.

        Returns
        -------
        imblearn.pipeline.Pipeline
            It is not yet fitted. Beside the usual methods, `scores(X)` gives the values that a
            study ranks and calibrates.

        Examples
        --------
        >>> list(recipe.build(random_state=0).named_steps)
        ['impute', 'balance', 'select', 'model']
        """
        seed = fixed_seed(random_state)
        pipelines = build_pipelines([self.chains(each) for each in self.candidates()], seed)
        if choices := self.choices:
            pipelines = [RecipePipeline([("model", Adaptive(x, choices, seed))]) for x in pipelines]
        if len(pipelines) == 1:
            return pipelines[0]
        search = GridSearchCV(
            RecipePipeline([("recipe", pipelines[0])]),
            {"recipe": pipelines},
            scoring=partial(_merit, self.tune_metric),
            cv=StratifiedKFold(INNER_FOLDS, shuffle=True, random_state=seed),
            error_score="raise",
        )
        return RecipePipeline([("model", search)])


def _merit(metric: str, pipeline: RecipePipeline, X: Any, y: Any) -> float:
    return mean_over_classes(metric, pipeline.classes_.searchsorted(y), pipeline.scores(X))
