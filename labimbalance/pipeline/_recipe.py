"""A recipe: the steps from a table with gaps to a score."""

from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import product
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar, Unpack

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
from labimbalance.pipeline._like_r import RStep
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
from labimbalance.stats import mean_over_classes

_NEEDED_METHOD = {"balance": "fit_resample", "model": "predict"}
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
                    _check_slot(slot, value)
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
        return " + ".join(_label(slot, value) for value in self._values(slot))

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
            else (_label(slot, value), _explanation(slot, value))
            for slot in self.slots()
            for value in self._values(slot)
        ]
        if self.tune is None:
            return steps
        tuned = ", ".join(self.candidates()[0])
        return [*steps, (f"Tuning of {self.name}", f"It replaces the usual value of: {tuned}.")]

    def estimator(self, slot: str) -> Any:
        """Internal: what is in a slot, as an estimator."""
        return _estimator(slot, self._shortened(slot) or getattr(self, slot))

    def candidates(self) -> list[Candidate]:
        """Internal: the settings that tuning tries; one empty setting if it is not tuned."""
        return candidate_settings(self.tune)

    def chains(self, settings: Candidate | None = None) -> list[Chain]:
        """Internal: the steps to run: one chain, or one for each member of a blend."""
        if self.members:
            return [chain for member in self.members for chain in member.chains()]
        steps = [
            Step(f"{slot}_{i + 1}" if i else slot, estimator, _origin(value))
            for slot in self.slots()
            for i, given in enumerate(self._values(slot))
            if (estimator := _estimator(slot, value := self._shortened(slot) or given)) is not None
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


def _origin(value: Any) -> Hashable:
    return value if value is None or isinstance(value, str | bool) else id(value)


def _estimator(slot: str, value: Any) -> Any:
    method = CATALOGUE[slot][value] if isinstance(value, str) else value
    return method.build() if isinstance(method, Method) else method


def _label(slot: str, value: Any) -> str:
    if isinstance(value, str):
        return CATALOGUE[slot][value].label if value in CATALOGUE[slot] else value
    if isinstance(value, RStep):
        return value.label
    return "none" if value is None else " ".join(repr(value).split())


def _explanation(slot: str, value: Any) -> str:
    method = CATALOGUE[slot][value] if isinstance(value, str) else value
    if isinstance(method, Method | RStep):
        return method.explanation
    return f"Set by the analyst, as the {slot} step."


def _check_slot(slot: str, value: Any) -> None:
    needed = _NEEDED_METHOD.get(slot, "transform")
    if isinstance(value, str) or (value is None and slot == "model"):
        names = [*["auto"] * (slot in ("impute", "scale")), *CATALOGUE[slot]]
        check_choice(slot, value, names if slot == "model" else [*names, None])
    elif isinstance(value, type):
        raise InputError(
            f"{arg(slot)} needs an estimator, not its class: write {value.__name__}()."
        )
    elif slot == "balance" and isinstance(value, MultipleDownsizing):
        if value.estimator is not None:
            raise InputError(
                "As balance, MultipleDownsizing takes its members from select and model.",
                "Leave out its estimator, or pass it as model instead.",
            )
    elif value is not None and not hasattr(value, needed):
        raise InputError(
            f"{arg(slot, value)} has no {needed} method.",
            "Give a short name or a scikit-learn estimator; for several choices, use recipe_grid.",
        )


_T = TypeVar("_T")
_OneOrMore: TypeAlias = _T | Sequence[_T]


class _Slots(TypedDict, total=False):
    """The arguments of `recipe_grid`, so that an editor completes them and their short names."""

    prepare: _OneOrMore[_OneOrMore[PrepareName | Transformer] | None]
    impute: _OneOrMore[ImputeName | Transformer | None]
    scale: _OneOrMore[ScaleName | Transformer | None]
    discretize: _OneOrMore[DiscretizeName | Transformer | None]
    discretize_first: _OneOrMore[bool]
    balance: _OneOrMore[BalanceName | Resampler | MultipleDownsizing | None]
    select: _OneOrMore[Literal["forest"] | Transformer | None]
    model: _OneOrMore[ModelName | Classifier]
    tune: _OneOrMore[_OneOrMore[Grid] | None]
    tune_metric: _OneOrMore[Literal["average_precision", "auc"]]
    weighted: _OneOrMore[bool]
    quick: _OneOrMore[bool]


def recipe_grid(**slots: Unpack[_Slots]) -> list[Recipe]:
    """A recipe for every combination of the choices given.

    Parameters
    ----------
    **slots
        Any arguments of `Recipe` but its name. Give a list for each one that varies. For `prepare`
        and `tune`, a tuple is one choice made of several parts.

    Returns
    -------
    list of Recipe
        The recipes, to give to `run_study`.

    Examples
    --------
    >>> [recipe.name for recipe in li.recipe_grid(balance="smote", select=[None, "forest"])]
    ['SMOTE + SVM', 'SMOTE + forest selection + SVM']
    """
    choices: list[Any] = []
    for slot, value in slots.items():
        check_choice("slot", slot, list(_Slots.__annotations__))
        kinds = list if slot in ("prepare", "tune") else list | tuple
        choices.append(value if isinstance(value, kinds) else [value])
    distinct = {}
    for chosen in product(*choices):
        given: dict[str, Any] = dict(zip(slots, chosen, strict=True))
        recipe = Recipe(**given)
        # With nothing to discretize or to balance, the two orders are one recipe.
        origins = [_origin(value) for slot, value in given.items() if slot != "discretize_first"]
        distinct[(*origins, *recipe.slots())] = recipe
    return list(distinct.values())
