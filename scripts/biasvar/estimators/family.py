"""What the engine knows of an estimator."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from biasvar.core.arrays import CACHE_SIZED, Array
from biasvar.core.batch import Batch, Coding, Size
from biasvar.core.checkpoint import Checkpoint
from biasvar.core.dotted import resolve
from biasvar.core.errors import BiasvarError
from biasvar.core.terms import Term


@dataclass(frozen=True)
class Parameter:
    """A key of a built-in family. Its value in the config is a sweep."""

    kind: type[int] | type[float]
    default: float
    low: float
    high: float


@dataclass(frozen=True)
class Nested:
    """An estimator of the user's, whose arguments may hold further ones."""

    model: Any  # a class, a factory or an object, or a reference to one
    arguments: dict[str, Any]
    is_called: bool = True  # False for a class or function that is itself the argument

    @property
    def models(self) -> list[Any]:
        """Its own and all inner ones."""
        found, values = [self.model], list(self.arguments.values())
        for value in values:
            found += value.models if isinstance(value, Nested) else ()
            values += value if isinstance(value, list | tuple) else ()
            values += value.values() if isinstance(value, dict) else ()
        return found


class PathPlace(NamedTuple):
    """Where one fit of the user's serves a whole sweep."""

    fit: str  # a label for that fit
    column: int
    columns: int


class InputForm(NamedTuple):
    """How a user's estimator receives a table."""

    encodes_features: bool = False  # as floats with indicators and no missing value
    encodes_outcomes: bool = False  # as class numbers, indicators or floats


@dataclass(frozen=True)
class Tuning:
    """How an estimator chooses among others, inside each training set."""

    candidates: tuple[Estimator, ...]
    values: tuple[float, ...]  # what is recorded as the choice of each
    folds: int | None  # or else the rows of a validation set
    validation: int | None
    loss: str  # its dotted name


@dataclass(frozen=True)
class Estimator:
    """One point of an entry's sweep."""

    label: str  # such as knn(k=15)
    title: str  # such as 15-NN
    name: str  # its entry in the config
    family: str  # the dotted name of its Family
    params: dict[str, Any]
    model: Nested | None = None  # unless it is built in
    path: PathPlace | None = None
    measures: dict[str, Any] = field(default_factory=dict)  # the user's functions of a fit
    tuning: Tuning | None = None
    encode: bool | None = None  # on a table; None leaves it to a trial fit
    # `probe_estimators` sets the rest.
    is_regressor: bool = False
    input_form: InputForm = InputForm()  # noqa: RUF009 (immutable)
    refused_input: str = ""  # has "features" and "labels" if a failed trial made them encoded

    @property
    def parts(self) -> list[Estimator]:
        """Itself, and those that it runs."""
        return [self, *(self.tuning.candidates if self.tuning else ())]

    @property
    def shares(self) -> tuple[str, str]:
        """The same for the estimators that one computation serves."""
        return self.name, self.path.fit if self.path else self.label if self.model else ""

    @property
    def kept_measures(self) -> list[Term]:
        """Those that are also stored for each replicate."""
        return [*(TUNING_MEASURES if self.tuning else ()), *(Term(n, n) for n in self.measures)]

    def rows_needed(self, dimension: int) -> tuple[float, str]:
        """The fewest training rows that can be fitted, and the setting that asks for them."""
        if not self.tuning:
            return self.family_class.rows_needed(self.params, dimension)
        rows, words = min(estimator.rows_needed(dimension) for estimator in self.tuning.candidates)
        if self.tuning.folds:
            return rows + max(
                rows / (self.tuning.folds - 1), 1
            ), f"tune, with a fold held out and {words or 'one row'},"
        return rows, words

    @property
    def family_class(self) -> type[Family]:
        found: type[Family] = resolve(self.family)
        return found


@dataclass
class Scores:
    values: Array  # (sets, points, estimators, responses)
    measures: dict[str, Array] = field(default_factory=dict)  # each (sets, estimators)
    # (sets, points, estimators), if the batch had a `noise_variance`
    variance_noise: Array | None = None

    @classmethod
    def joined(cls, parts: list[Scores]) -> Scores:
        """Those of several runs of points. A measure is taken for a mean over the points."""
        if len(parts) == 1:
            return parts[0]
        sizes = [part.values.shape[1] for part in parts]
        noise = [part.variance_noise for part in parts if part.variance_noise is not None]
        values = np.concatenate([part.values for part in parts], axis=1)
        measures = {
            name: np.average([part.measures[name] for part in parts], 0, sizes)
            for name in parts[0].measures
        }
        return cls(values, measures, np.concatenate(noise, axis=1) if noise else None)


class Folds(NamedTuple):
    """A table to cross-validate, standardised on all its rows if at all."""

    X: Array
    Y: Array
    fold: Array  # of each row
    variances: Array  # (folds, p or 1): those of the features, which each fold's fit scales to 1
    coding: Coding
    threads: int


class HeldOut(NamedTuple):
    """Each (rows, estimators), as `Coding.values` gives them; NaN for a row that needs a fit."""

    values: Array
    fitted: Array | None = None  # those of the fit to all rows


class Fit(ABC):
    """A family's fits to a stack of training sets, for each of its estimators."""

    @abstractmethod
    def predict(self, points: Array) -> Scores:
        """`points` is (sets, count, p), or (1, count, p) where all sets share them."""

    def leverage(self, X: Array) -> Array | None:
        """Of a linear smoother: each row's weight in its own fit, (sets, n, estimators)."""
        return None

    def left_out(self, X: Array, Y: Array) -> Array | None:
        """Each row's values from the fit to the other rows, where that needs no fit; else NaN."""
        return None

    def coefficients(self) -> Array:
        """The first fit's intercept and slopes, (1 + p, responses), if `has_coefficients`."""
        raise NotImplementedError


class Family(ABC):
    """Estimators that one computation serves, such as every k of k-NN."""

    parameters: ClassVar[dict[str, Parameter]] = {}
    switches: ClassVar[tuple[str, ...]] = ()  # keys that are true unless the config says false
    library: ClassVar[tuple[str, str] | None] = None  # an optional one: its module, and its package
    # Whether it predicts w(X) . y. Then its fits need `leverage`, and use `Batch.noise_variance`.
    is_linear: ClassVar[bool] = False
    # What its `Scores` report for each training set. A study stores their means.
    measures: ClassVar[tuple[Term, ...]] = ()
    # On a dataset: the parameter that the error curve runs over, and whether to store the plane.
    curve_parameter: ClassVar[str | None] = None
    has_coefficients: ClassVar[bool] = False
    cross_validates: ClassVar[bool] = False
    # These are dotted names, so that an edit to them discards only the results that used them.
    exact_values: ClassVar[str | None] = None  # (RandomDesign, Estimator) -> Exact
    shortcuts: ClassVar[tuple[str, ...]] = ()  # each a Shortcut

    def __init__(
        self, estimators: Sequence[Estimator], checkpoint: Checkpoint | None = None
    ) -> None:
        self.estimators, self.checkpoint = estimators, checkpoint or Checkpoint()

    @abstractmethod
    def fit(self, batch: Batch) -> Fit: ...

    @abstractmethod
    def seconds(self, size: Size) -> float | None:
        """The rough cost of one replicate, or None where only a timing can tell."""

    def sets_at_once(self, size: Size) -> int:
        """How many training sets `fit` should get together."""
        return max(1, 2 * CACHE_SIZED // (size.points * max(size.dimension, len(self.estimators))))

    def cross_validate(self, folds: Folds) -> HeldOut | None:
        """If `cross_validates`: all folds at once, or None where that would not pay."""
        return None

    def check(self) -> None:
        """Raise now for whatever would make every fit fail."""
        return

    def check_fit(self, batch: Batch, fit: Fit, scores: Scores) -> None:
        """Raise if `fit` or its `scores` lack anything that the family declares."""
        missing = [f"the measure {t.name}" for t in self.measures if t.name not in scores.measures]
        if self.is_linear and type(fit).leverage is Fit.leverage:
            missing.append("`leverage`, which `is_linear` requires")
        if batch.noise_variance is not None and scores.variance_noise is None:
            missing.append("`variance_noise` in its scores, which `is_linear` requires")
        if self.has_coefficients and type(fit).coefficients is Fit.coefficients:
            missing.append("`coefficients`, which `has_coefficients` requires")
        if missing:
            raise BiasvarError(
                f"the family {type(self).__name__} is incomplete: "
                f"{type(fit).__name__} lacks {'; '.join(missing)}"
            )

    @classmethod
    def rows_needed(cls, params: dict[str, Any], dimension: int) -> tuple[float, str]:
        return 1, ""


def by_family(estimators: Sequence[Estimator]) -> list[list[Estimator]]:
    """The estimators that can share a family, in the order of their first members."""
    found: dict[tuple[str, str], list[Estimator]] = {}
    for estimator in estimators:
        found.setdefault(estimator.shares, []).append(estimator)
    return list(found.values())


def family_of(estimators: Sequence[Estimator], checkpoint: Checkpoint | None = None) -> Family:
    return estimators[0].family_class(estimators, checkpoint)


TRAINING_MEASURES = (
    Term("train_error", "mean loss on the training set"),
    Term("degrees_of_freedom", "mean trace of the hat matrix"),
)


TUNING_MEASURES = (
    Term("chosen", "mean of the chosen setting"),
    Term("cv_error", "held-out error of the chosen setting, inside the training set"),
)


def measures_of(estimators: Iterable[Estimator], with_train_error: bool) -> list[Term]:
    terms = {t.name: t for e in estimators for t in (*e.family_class.measures, *e.kept_measures)}
    return [*terms.values(), *(TRAINING_MEASURES if with_train_error else ())]
