"""The keys of a dataset, of each kind."""

import inspect
from numbers import Real
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PlainSerializer, TypeAdapter, model_validator

from biasvar.config import nested
from biasvar.config.classes import (
    CENTRES,
    COVARIANCES,
    EACH_CLASS,
    MEANS,
    VARIANCE,
    ComponentCount,
    Covariances,
    Means,
    Point,
    Variance,
    check_count,
    common_length,
    round_ones,
)
from biasvar.config.estimators import Estimators
from biasvar.config.expansion import WithEstimators
from biasvar.config.fields import AutoOrBool, Count, LossName, Seed, Sweep, Whole
from biasvar.config.raw import Raw
from biasvar.config.table_keys import TableKeys
from biasvar.core.errors import BiasvarError
from biasvar.core.terms import Terms
from biasvar.estimators.family import Nested
from biasvar.losses.pairs import Pairs
from biasvar.losses.registry import loss_named, usual_loss
from biasvar.problems.classes import ByClass, Classes, scattered
from biasvar.problems.generated import GeneratedSource
from biasvar.usercode.objects import UserValue, mark_imports, recorded

MOST_NUMBERS = 3 * 10**7
FRAME_ROWS = 1000  # the most that a kept map shows
K = Annotated[Count, Field(le=100_000)]
DEFAULT_KS = [1, 15]
DEFAULT_FOLDS = 10
_FOLD_COUNT: TypeAdapter[int] = TypeAdapter(Annotated[Count, Field(ge=2)])


def _not_one(count: int) -> int:
    if count == 1:
        raise ValueError("should be 0, for none, or at least 2")
    return count


def _in_pairs(count: int) -> int:
    return count + count % 2


def _validate_folds(value: object) -> Raw:
    """Return a number of folds, a splitter object, or a mapping with `class` and `params`."""
    if isinstance(value, dict):
        if not (nested.is_estimator(value) and "class" in value):
            raise ValueError(f"a splitter needs `class` and may have `params`, got {list(value)}")
        return nested.checked_steps([value])[0]
    if inspect.isclass(value):
        return _validate_folds({"class": value})
    if hasattr(value, "split") and not isinstance(value, str):
        return value
    return _FOLD_COUNT.validate_python(value)


def _record_folds(value: Raw) -> Raw:
    return recorded(mark_imports(value))


Resamples = Annotated[Whole, Field(le=10_000), AfterValidator(_not_one)]


class DatasetEntry(WithEstimators):
    estimators: Estimators = Field(default={"least_squares": {}, "knn": {"k": DEFAULT_KS}})  # type: ignore[dict-item]
    curve_k: Sweep[K] | None = None
    folds: Annotated[Raw, AfterValidator(_validate_folds), PlainSerializer(_record_folds)] = (
        DEFAULT_FOLDS
    )
    resamples: Resamples = 100
    loss: LossName | None = None
    standardize: AutoOrBool = False
    n_train: Sweep[Annotated[Count, Field(ge=2, le=10**6)]] | None = None

    @property
    def files(self) -> list[str]:
        """Those that its points are read from."""
        return []

    @property
    def fold_spec(self) -> int | Nested:
        """The number of folds, or the splitter."""
        if not isinstance(self.folds, dict):
            return self.folds if isinstance(self.folds, int) else Nested(self.folds, {})
        # A splitter has no sweep, so a list is one value, with or without a list around it.
        wrapped_lists = {
            path: value[0]
            for path, value in nested.leaves(self.folds)
            if isinstance(value, list) and len(value) == 1 and isinstance(value[0], list)
        }
        return nested.built(self.folds, wrapped_lists)

    @property
    def splitter_references(self) -> list[UserValue]:
        spec = self.fold_spec
        return [] if isinstance(spec, int) else spec.models

    @property
    def is_table(self) -> bool:
        return isinstance(self, TableEntry)

    @property
    def has_frames(self) -> bool:
        """Whether its resampling also keeps maps of some training sets."""
        return False

    @property
    def has_classes(self) -> bool:
        return getattr(self, "response", None) is None

    @property
    def loss_name(self) -> str:
        return self.loss or usual_loss(self.has_classes)

    @property
    def tuning_loss(self) -> str:
        return usual_loss(self.has_classes)

    @property
    def terms(self) -> Terms:
        """Those of its decomposition."""
        loss = Pairs if self.is_table else loss_named(self.loss_name)
        wanted = {*loss.terms.names("total", "level", "part"), *loss.compared}
        measures = dict.fromkeys(term for e in self.expanded for term in e.kept_measures)
        return Terms([*(term for term in loss.terms if term.name in wanted), *measures])

    @property
    def has_default_estimators(self) -> bool:
        return "estimators" not in self.model_fields_set

    @property
    def left_out_k(self) -> list[int]:
        """Those of the default that its rows are too few for."""
        if not self.has_default_estimators:
            return []
        return [k for k in DEFAULT_KS if k not in self.estimators["knn"].swept["k"]]

    def adapt_defaults(self, rows: int) -> None:
        """Only a k that the user chose is an error where the rows are too few."""
        if self.has_default_estimators:
            ks = [k for k in DEFAULT_KS if k <= max(rows, 1)]
            self.estimators["knn"] = self.estimators["knn"].model_copy(update={"k": ks})
            vars(self).pop("expanded", None)

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if loss_named(self.loss_name).needs_classes and not self.has_classes:
            raise ValueError(f"`loss: {self.loss}` needs classes, so give `label` for `response`")
        if any(entry.replicates for entry in self.estimators.values()):
            raise ValueError("an estimator's `replicates` applies to studies; here set `resamples`")
        if any(entry.linear for entry in self.estimators.values()):
            raise ValueError("`linear` applies to studies, where the noise is known")
        if self.standardize == "auto" and not self.is_table:
            raise ValueError("`standardize: auto` applies to tables; here give true or false")
        if self.resamples * len(self.labels) * len(self.n_train or [0]) > 20_000:
            raise ValueError("resamples x estimators x n_train exceeds the limit of 20,000")
        if self.n_train and not self.resamples:
            raise ValueError("a learning curve over `n_train` needs `resamples`")
        return self


ClassSize = Annotated[Count, Field(ge=2, le=100_000)]
_SIZES: TypeAdapter[list[int]] = TypeAdapter(Annotated[list[ClassSize], EACH_CLASS])
_COMPONENTS: TypeAdapter[ByClass] = TypeAdapter(
    Annotated[list[Annotated[list[Point], Field(min_length=1, max_length=50)]], EACH_CLASS]
)


def _one_or_each(given: object) -> Raw:
    is_each = hasattr(given, "__len__") and not isinstance(given, str)
    return (_SIZES if is_each else TypeAdapter(ClassSize)).validate_python(given)


class GeneratedEntry(DatasetEntry):
    n_per_class: Annotated[Raw, AfterValidator(_one_or_each)] = 100
    n_test: Annotated[Count, Field(ge=2, le=10**6)] = 10_000

    @property
    def has_frames(self) -> bool:
        has_knn = "knn" in self.estimators and self.estimators["knn"].is_built_in
        if self.n_train or not has_knn or sum(self._class_sizes) > FRAME_ROWS:
            return False
        return self._shape == (2, 2)

    @property
    def _shape(self) -> tuple[int, int]:
        """Its classes and features, as far as its keys tell."""
        raise NotImplementedError

    @property
    def _class_sizes(self) -> list[int]:
        sizes = self.n_per_class
        return sizes if isinstance(sizes, list) else [sizes] * self._shape[0]

    def _with_enough_points(self) -> Self:
        n = sum(self._class_sizes)
        self.adapt_defaults(n)
        if excess := self.beyond_rows(n, 1):
            raise ValueError(f"{excess} exceeds the {n} training points")
        if self.curve_k and self.curve_k[-1] > n:
            raise ValueError(f"curve_k = {self.curve_k[-1]} exceeds the {n} training points")
        return self

    def source(self, seed: int, read: dict[str, ByClass]) -> GeneratedSource:
        """`read` holds the points in each of its files."""
        raise NotImplementedError

    def _source(
        self, seed: int, means: ByClass, covariances: ByClass, given: ByClass | None = None
    ) -> GeneratedSource:
        sizes = self._class_sizes
        check_count(len(means), covariances=covariances, n_per_class=sizes, path=given)
        points = [point for part in (*means, *covariances, *(given or ())) for point in part]
        dimension = common_length("the means, covariances and points", points)
        if (sum(sizes) + self.n_test) * dimension > MOST_NUMBERS:
            raise BiasvarError(f"the points would exceed the limit of {MOST_NUMBERS:,} numbers")
        classes = Classes(means, covariances, sizes, dimension)
        return GeneratedSource(seed, classes, sizes, self.n_test, given)


class GaussiansEntry(GeneratedEntry):
    kind: Literal["gaussians"] = "gaussians"
    means: Means = MEANS
    covariances: Covariances | None = None

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self.means), len(self.means[0])

    @model_validator(mode="after")
    def _with_covariances(self) -> Self:
        shape = self._shape
        if shape[1] > 100:
            raise ValueError("a dataset's means have at most 100 features")
        self.covariances = self.covariances or (
            COVARIANCES if shape == (2, 2) else round_ones(1, *shape)
        )
        return self._with_enough_points()

    def source(self, seed: int, read: dict[str, ByClass]) -> GeneratedSource:
        return self._source(seed, [[mean] for mean in self.means], self.covariances or [])


def _means_or_path(given: Raw) -> Raw:
    if isinstance(given, str | None):
        return given
    return (TypeAdapter(Means) if _are_centres(given) else _COMPONENTS).validate_python(given)


def _are_centres(means: Raw) -> bool:
    """Whether they are one point for each class, and not a list of points for each."""
    try:
        return isinstance(means[0][0], Real)
    except TypeError, LookupError:
        return False


class MixtureEntry(GeneratedEntry):
    kind: Literal["mixture"]
    means: Annotated[Raw, AfterValidator(_means_or_path)] = None
    path: str | None = None  # of the training points, which are otherwise drawn
    label: str = "y"
    components: ComponentCount = 10
    variance: Variance = VARIANCE
    population_seed: Seed | None = None

    @property
    def _shape(self) -> tuple[int, int]:
        if not isinstance(self.means, list):
            return 2, 2
        return len(self.means), len(self.means[0] if _are_centres(self.means) else self.means[0][0])

    @model_validator(mode="after")
    def _check_points(self) -> Self:
        return self._with_enough_points()

    @property
    def files(self) -> list[str]:
        return [path for path in (self.path, self.means) if isinstance(path, str)]

    def source(self, seed: int, read: dict[str, ByClass]) -> GeneratedSource:
        is_drawn = not self.means or _are_centres(self.means)
        if self.path and is_drawn:
            raise BiasvarError(
                "a mixture with a `path` needs the `means` that its points came from"
            )
        means = read[self.means] if isinstance(self.means, str) else self.means
        population = seed if self.population_seed is None else self.population_seed
        if isinstance(self.means, str) and (len(means), len(means[0][0])) != self._shape:
            raise BiasvarError(f"{self.means} should have two features and two classes")
        if is_drawn:
            centres = self.means or CENTRES
            common_length("the means", centres)
            means = scattered(centres, self.components, population)
        covariances = round_ones(self.variance, len(means), len(means[0][0]))
        return self._source(seed, means, covariances, read.get(self.path or ""))


class TableEntry(DatasetEntry, TableKeys):
    kind: Literal["table"] = "table"
    test_path: str | None = None
    label: str | None = None
    response: str | None = None
    keep_labels: Annotated[list[str], Field(min_length=2)] | None = None
    group: str | None = None
    copies: Literal["together", "apart"] = "together"
    missing_labels: list[str] | None = None
    resamples: Annotated[Resamples, AfterValidator(_in_pairs)] = 200
    standardize: AutoOrBool = "auto"

    @model_validator(mode="after")
    def _one_outcome(self) -> Self:
        self.check_table()
        if (self.label is None) == (self.response is None):
            raise ValueError("give either `label` (classes) or `response` (numbers)")
        if self.keep_labels and not self.label:
            raise ValueError("`keep_labels` needs classes, so give `label` for `response`")
        columns = [self.label or self.response or "", *(self.features or ())]
        if len(set(columns)) < len(columns):
            raise ValueError("features repeats a column, or holds the label")
        return self

    @property
    def files(self) -> list[str]:
        return [self.path, *([self.test_path] if self.test_path else [])]


KINDS: dict[str, type[GaussiansEntry | MixtureEntry | TableEntry]] = {
    "gaussians": GaussiansEntry,
    "mixture": MixtureEntry,
    "table": TableEntry,
}


def entry_class(given: object) -> type[GaussiansEntry | MixtureEntry | TableEntry]:
    kind = "gaussians"
    if isinstance(given, dict):
        kind = str(given.get("kind", "table" if given.keys() & {"path", "data"} else kind))
    if kind not in KINDS:
        raise BiasvarError(f"kind '{kind}' is not one of: {', '.join(KINDS)}")
    return KINDS[kind]
