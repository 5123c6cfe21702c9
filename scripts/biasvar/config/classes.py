"""The keys of a distribution of classes, which datasets and studies share."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, PlainSerializer, TypeAdapter, model_validator

from biasvar.config.fields import Count, Covariance, Number, Section, Seed, check_reference
from biasvar.config.raw import Raw
from biasvar.core.errors import BiasvarError
from biasvar.problems.classes import MOST_CLASSES, ByClass, Classes, scattered
from biasvar.usercode.objects import recorded

EACH_CLASS = Field(min_length=2, max_length=MOST_CLASSES)
Point = Annotated[list[Number], Field(min_length=1, max_length=1000)]
Means = Annotated[list[Point], EACH_CLASS]
Covariances = Annotated[list[Covariance], EACH_CLASS]
ComponentCount = Annotated[Count, Field(le=50)]
Variance = Annotated[Number, Field(ge=1e-100)]

MEANS: list[list[float]] = [[0.0, 0.0], [1.3, 0.9]]
COVARIANCES: ByClass = [[[0.45, -0.1], [-0.1, 0.3]], [[1.6, -0.7], [-0.7, 1.8]]]
CENTRES: list[list[float]] = [[1.0, 0.0], [0.0, 1.0]]  # of a mixture's components, as in ESL 2.3.3
VARIANCE = 0.2  # of each of them


def common_length(what: str, rows: list[list[Raw]]) -> int:
    if len(lengths := sorted(set(map(len, rows)))) > 1:
        raise BiasvarError(f"{what} have the sizes {lengths[0]} and {lengths[-1]}; give one size")
    return lengths[0]


def check_count(count: int, **others: list[Raw] | None) -> None:
    for key, values in others.items():
        if values and len(values) != count:
            raise BiasvarError(f"there are {count} classes, but {len(values)} under `{key}`")


def round_ones(variance: float, count: int, size: int) -> ByClass:
    """The covariances of so many classes."""
    return [[[variance * float(i == j) for j in range(size)] for i in range(size)]] * count


def _means_or_function(given: object) -> Raw:
    if isinstance(given, str) or callable(given):
        return check_reference(given, "a list of points, ")
    return None if given is None else TypeAdapter(Means).validate_python(given)


class ClassesEntry(Section):
    """A study's."""

    means: Annotated[Raw, AfterValidator(_means_or_function), PlainSerializer(recorded)] = None
    covariances: Covariances | None = None
    priors: Annotated[list[Annotated[Number, Field(gt=0)]], EACH_CLASS] | None = None
    components: ComponentCount | None = None
    variance: Variance | None = None
    population_seed: Seed | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.components:
            if self.covariances or self.function:
                raise ValueError("`components` takes a `variance`, and a list as `means`")
            self.means, self.variance = self.means or CENTRES, self.variance or VARIANCE
        elif self.variance or self.population_seed is not None:
            raise ValueError("`variance` and `population_seed` go with `components`")
        elif self.means is None:
            self.means, self.covariances = MEANS, self.covariances or COVARIANCES
        if self.priors and abs(sum(self.priors) - 1) > 0.011:
            raise ValueError(f"the priors add up to {sum(self.priors):g}, not 1")
        if self.covariances:
            common_length("the covariances", self.covariances)
        if not self.function:
            common_length("the means", self.means)
            check_count(len(self.means), covariances=self.covariances, priors=self.priors)
        return self

    @property
    def function(self) -> Raw:
        """The user's, if it gives the means."""
        return None if isinstance(self.means, list) else self.means

    def distribution(self, dimension: int, seed: int) -> Classes:
        if not self.components:
            means = self.function or [[mean] for mean in self.means]
            return Classes(means, self.covariances, self.priors, dimension)
        seed = seed if self.population_seed is None else self.population_seed
        covariances = round_ones(self.variance or VARIANCE, len(self.means), len(self.means[0]))
        return Classes(
            scattered(self.means, self.components, seed), covariances, self.priors, dimension
        )
