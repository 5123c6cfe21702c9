"""The keys of a study."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PlainSerializer, model_validator

from biasvar.config.classes import ClassesEntry
from biasvar.config.design import (
    InputsEntry,
    checked_at,
    checked_noise,
    checked_noise_sd,
    checked_target,
)
from biasvar.config.estimators import Estimators, ReplicateCount, Replicates
from biasvar.config.expansion import WithEstimators
from biasvar.config.fields import Count, LossName, Name, Number, OneOrSweep, Sweep, each_of
from biasvar.config.figures import Plot
from biasvar.config.names import is_taken
from biasvar.config.raw import Raw
from biasvar.core.errors import BiasvarError, all_of
from biasvar.core.masking import masked
from biasvar.core.terms import Terms
from biasvar.estimators.family import measures_of
from biasvar.losses.registry import check_classes, loss_named
from biasvar.problems import noise as noises
from biasvar.problems.problem import MAX_SET_SIZE
from biasvar.problems.targets import TARGETS, is_built_in
from biasvar.usercode.objects import UserValue, recorded

USUAL_REPLICATES, CHEAP_REPLICATES = 1000, 100_000
POINTS_FOR_CLASSES = 250
DesignKey = tuple[str, str]  # a part of the design, and a key in it


class Study(WithEstimators):
    target: Annotated[Raw, AfterValidator(checked_target), PlainSerializer(recorded)] | None
    classes: ClassesEntry | None = None
    inputs: InputsEntry = Field(default_factory=InputsEntry)
    noise_sd: Annotated[Raw, AfterValidator(checked_noise_sd), PlainSerializer(recorded)] = 0
    snr: OneOrSweep[Annotated[Number, Field(gt=0)]] | None = None
    noise: Annotated[Raw, AfterValidator(checked_noise)] = "gaussian"
    design: Literal["random", "fixed"] | None = None
    at: Annotated[Raw, AfterValidator(checked_at)] = "origin"
    loss: LossName = "squared"
    train_error: bool = False
    n_train: Sweep[Annotated[Count, Field(le=10**12)]] = [1000]
    dimensions: Sweep[Annotated[Count, Field(le=1000)]] = list(range(1, 11))
    replicates: Replicates | None = None
    max_replicates: ReplicateCount = 10**7
    estimators: Estimators = Field(default={"knn": {}})  # type: ignore[dict-item]
    sampler: Literal["auto", "full"] = "auto"
    baseline: str | None = None
    precision: Annotated[Number, Field(gt=0, lt=1)] = 0.01
    keep_predictions: bool = False
    block_size: Count | None = None
    compare_in: Name | None = None
    plot: Plot | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_defaults_of_classes(cls, given: object) -> object:
        if isinstance(given, dict) and given.get("classes") is not None:
            return {
                "target": None,
                "loss": "zero_one",
                "at": {"random": POINTS_FOR_CLASSES},
            } | given
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.design = self.design or ("fixed" if self.at == "training" else "random")
        self._check_classes()
        checks = [self._check_design, self._check_origin, self._check_baseline, self._check_noise]
        checks += [self._check_shape_of_noise]
        all_of(checks if self.inputs.kind == "table" else [*checks, *self._checks_with_p])
        return self

    @property
    def _checks_with_p(self) -> list[Callable[[], None]]:
        return [self._check_rows, self._check_dimensions, self._check_size]

    def adapt_to_table(self, p: int, contains_origin: bool) -> None:
        """Take the dimension `p` of the table of inputs, and run the checks that need the table."""
        if "dimensions" in self.model_fields_set and self.dimensions != [p]:
            raise BiasvarError(f"the table has {p} features, so leave `dimensions` out")
        self.dimensions = [p]
        vars(self).pop("axes", None)
        if not (contains_origin or all(each_of(self.inputs.standardize))):
            self._require_at("the range of the table's features")
        all_of(self._checks_with_p)

    def _check_classes(self) -> None:
        if (self.target is None) == (self.classes is None):
            raise BiasvarError("give either a `target` or `classes`")
        if self.classes:
            if self.inputs.model_dump() != InputsEntry().model_dump() or self.noise_sd or self.snr:
                raise BiasvarError("`classes` takes the place of `inputs` and of the noise")
            if not self.classes.function:
                check_classes(loss_named(self.loss), len(self.classes.means))

    def _check_design(self) -> None:
        if self.at == "training" and self.design == "random":
            raise BiasvarError("`at: training` needs the same points every time: `design: fixed`")

    def _check_origin(self) -> None:
        low, high = each_of(self.inputs.low)[-1], each_of(self.inputs.high)[0]
        if self.inputs.kind == "uniform" and not low < 0 < high:
            self._require_at(f"uniform inputs from {low:g} to {high:g}")

    def _require_at(self, support: str) -> None:
        """A corner or an outside point can reverse a ranking, so it is never the default."""
        if "at" not in self.model_fields_set:
            raise BiasvarError(
                f"`at` is required, since its default, the origin, is not inside {support}; "
                "give `at: {random: 200}` for the average error, or a point"
            )

    def _check_rows(self) -> None:
        if excess := self.beyond_rows(self.n_train[-1], self.dimensions[0]):
            raise BiasvarError(f"{excess} exceeds n_train = {self.n_train[-1]}")

    def _check_baseline(self) -> None:
        if self.baseline not in (None, *self.labels):
            raise BiasvarError(
                f"baseline '{self.baseline}' is not one of: {', '.join(self.labels)}"
            )

    def _check_noise(self) -> None:
        if self.snr and self.noise_sd != 0:
            raise BiasvarError("give either `noise_sd` or `snr`")
        has_noise = bool(self.snr) or self.noise_sd != 0
        if loss_named(self.loss).needs_classes and has_noise:
            raise BiasvarError(
                f"under `loss: {self.loss}` the target is a probability, and takes no noise"
            )

    def _check_shape_of_noise(self) -> None:
        if self.noise["kind"] != "gaussian" and not self.snr and self.noise_sd == 0:
            raise BiasvarError("`noise` gives only the noise's shape; give `noise_sd` or `snr` too")

    def _check_dimensions(self) -> None:
        parts, p = self.parts, self.dimensions[-1]
        given = self.at.get("points", ()) if isinstance(self.at, dict) else [self.at]
        sized = [("at", point) for point in given]
        for key, inputs in ("inputs", parts["inputs"]), ("at.inputs", parts["test_inputs"]):
            sized.append((f"{key}.covariance", inputs.get("covariance")))
            if p > 1 and each_of(inputs.get("correlation", 0))[0] <= -1 / (p - 1):
                raise BiasvarError(f"{key}.correlation is not positive definite in {p} dimensions")
        for key, value in sized:
            if isinstance(value, list) and self.dimensions != [len(value)]:
                raise BiasvarError(
                    f"{key} has size {len(value)}, but dimensions is {self.dimensions}"
                )
        has_span = self.inputs.kind in ("uniform", "gaussian") and not self.classes
        if isinstance(self.at, dict) and "grid" in self.at and not has_span:
            raise BiasvarError("a grid needs uniform or Gaussian inputs; give `at: {points: ...}`")
        if is_built_in(name := self.target_function):
            largest = {key: max(each_of(value)) for key, value in parts["target"].items()}
            if (least := TARGETS[name].least_dimension(largest)) > self.dimensions[0]:
                raise BiasvarError(f"the target {name} needs at least {least} dimensions")

    def _check_size(self) -> None:
        cells = math.prod(map(len, self.axes.values()))
        width = len(self.labels) * self.points
        validation_sizes = [e.tuning.validation or 0 for e in self.expanded if e.tuning]
        sizes = {
            "the sweeps x estimators": (cells * len(self.labels), 20_000),
            "estimators x test points": (width, 100_000),
            "the sweeps x estimators x test points": (cells * width, 10**6),
            "the sweeps x test points x the largest dimension": (
                math.prod(len(self.axes[name]) for name in self.axes_of_points)
                * self.points
                * self.dimensions[-1],
                2 * 10**7,
            ),
            "tune.validation x the largest dimension": (
                max(validation_sizes, default=0) * self.dimensions[-1],
                MAX_SET_SIZE,
            ),
            "keep_predictions: the predictions to keep": (
                cells * width * self.stored_replicates if self.keep_predictions else 0,
                10**8,
            ),
        }
        for what, (size, limit) in sizes.items():
            if size > limit:
                raise BiasvarError(f"{what} come to {size:,} values; the limit is {limit:,}")

    @property
    def tuning_loss(self) -> str:
        return self.loss

    @property
    def terms(self) -> Terms:
        return Terms([*loss_named(self.loss).terms, *measures_of(self.expanded, self.train_error)])

    @property
    def target_function(self) -> UserValue:
        return self.target["function"] if isinstance(self.target, dict) else self.target

    @cached_property
    def parts(self) -> dict[str, dict[str, Raw]]:
        """The keys of the design that can be swept, by the part that they belong to."""
        test_inputs = self.at.get("inputs", {}) if isinstance(self.at, dict) else {}
        inputs = self.inputs.model_dump()
        if self.inputs.kind == "table":  # whose other lists name columns and gaps
            inputs = {key: inputs[key] for key in ("path", "standardize")}
        return {
            "level": {"noise_sd": self.noise_sd, "snr": self.snr},
            "noise": self.noise,
            "inputs": inputs,
            "test_inputs": test_inputs,
            "target": self.target["params"] if isinstance(self.target, dict) else {},
            "sampler": self.inputs.params,
            "test_sampler": test_inputs.get("params", {}),
        }

    @cached_property
    def swept(self) -> dict[str, DesignKey]:
        """Each dimension of the result besides N and p, with the key that it sweeps."""
        found: dict[str, DesignKey] = {}
        for part, keys in self.parts.items():
            for key, value in keys.items():
                if isinstance(value, list) and not isinstance(value[0], list):
                    name = f"test_{key}" if part.startswith("test_") else key
                    is_used = is_taken(name) or name in found or name in self.terms.names()
                    # A keyword with a name in use gets its part as a prefix: `target_noise`.
                    found[f"{part}_{key}" if is_used else name] = part, key
        return found

    @cached_property
    def axes(self) -> dict[str, list[Raw]]:
        """The values along each dimension, as the result shows them."""
        further = {
            name: masked(self.parts[part][key], key) for name, (part, key) in self.swept.items()
        }
        return {"n_train": self.n_train, "dimension": self.dimensions} | further

    @property
    def axes_of_points(self) -> list[str]:
        """Those along which the test points, or the target at them, can differ."""
        further = [name for name, (part, _) in self.swept.items() if part not in ("level", "noise")]
        # The user's sampler gives test points in parts of at most N.
        is_in_parts = self.inputs.kind == "custom" and self.points > self.n_train[0]
        is_drawn = isinstance(self.at, dict) and self.at.keys() == {"random"}
        if self.at == "training" or (is_drawn and is_in_parts and len(self.n_train) > 1):
            return ["n_train", "dimension", *further]
        return ["dimension", *further]

    @property
    def points(self) -> int:
        """The most test points in any cell."""
        if not isinstance(self.at, dict):
            return self.n_train[-1] if self.at == "training" else 1
        return int(self.at.get("random") or self.at.get("grid") or len(self.at["points"]))

    @property
    def _asked(self) -> dict[str, int | None]:
        entries = self.entries.items()
        return {name: entry.replicates or self.replicates for name, entry in entries}

    @property
    def automatic(self) -> list[str]:
        """The entries of estimators that run until they are precise."""
        return [name for name, count in self._asked.items() if isinstance(count, str)]

    @property
    def most_replicates(self) -> dict[str, int]:
        counts = {name: count or USUAL_REPLICATES for name, count in self._asked.items()}
        return counts | dict.fromkeys(self.automatic, self.max_replicates)

    @property
    def replicates_if_cheap(self) -> dict[str, int]:
        """For the entries that leave their number to us."""
        if self.keep_predictions:
            return {}
        left = [name for name, count in self._asked.items() if count is None]
        return dict.fromkeys([*left, *self.automatic], CHEAP_REPLICATES)

    @property
    def stored_replicates(self) -> int:
        """Raw predictions are kept for all replicates on request, else enough for figures."""
        if self.keep_predictions:
            return max(self.most_replicates.values())
        return 2000 if self.points == 1 else 30

    @property
    def functions(self) -> list[UserValue]:
        """The user's target, means, noise and samplers, as references or callables."""
        functions = [self.inputs.sampler, self.parts["test_inputs"].get("sampler")]
        if not is_built_in(self.target_function):
            functions.append(self.classes.function if self.classes else self.target_function)
        if not isinstance(self.noise_sd, float | list):
            functions.append(self.noise_sd)
        if self.noise["kind"] not in noises.KINDS:
            functions.append(self.noise["kind"])
        return [function for function in functions if function is not None]


class OneCell(Study):
    """A study cut down to one cell, which may lack the rows or the noise that the others have."""

    def _check_rows(self) -> None:
        pass

    def _check_shape_of_noise(self) -> None:
        pass

    def _require_at(self, support: str) -> None:
        pass
