"""What the engine knows of a source of training sets."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import fields
from functools import cached_property
from typing import NamedTuple

from biasvar.core.arrays import Array
from biasvar.core.batch import Batch, Coding, RowSource, Size
from biasvar.core.dotted import name_of, resolve
from biasvar.core.predictions import Truth
from biasvar.losses.loss import Loss, NoiseIs

MAX_SET_SIZE = 10**7  # N x p numbers in one whole training set of a study


class FreshPoints(NamedTuple):
    """Test points for each of some replicates, (replicates, count, p), and what holds there."""

    points: Array
    truth: Array
    noise: Array


class Problem(ABC):
    """One cell of a grid. A subclass is a frozen dataclass of all that decides its draws."""

    loss: str  # the dotted name of its Loss
    stored_below: int = 0  # the predictions of the replicates below this are stored
    with_train_error: bool = False

    @property
    @abstractmethod
    def size(self) -> Size: ...

    @property
    @abstractmethod
    def classes(self) -> int:
        """0 for a numeric outcome."""

    @property
    @abstractmethod
    def truth(self) -> Truth: ...

    @abstractmethod
    def batches(self, start: int, stop: int, is_linear: bool = False) -> Iterator[Batch]:
        """The training sets of those replicates: the same for every estimator and every cut.

        A family that `is_linear` in y may get the noise's variance in place of the noise.
        """

    def __getstate__(self) -> dict[str, object]:
        """Without what it has cached, which another process draws again."""
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    @property
    def code(self) -> list[str]:
        """The dotted names of the parts of biasvar that it runs."""
        return [name_of(type(self)), self.loss]

    @cached_property
    def loss_class(self) -> type[Loss]:
        found: type[Loss] = resolve(self.loss)
        return found

    @cached_property
    def coding(self) -> Coding:
        return Coding(self.classes, output=self.loss_class.output)

    def adapt_to_external(self) -> Problem:
        """Return the problem whose batches a user's estimator gets."""
        return self

    @property
    def user_table(self) -> RowSource | None:
        """The table, if the batches hold its row indices."""
        return None

    def noise_for(self, is_linear: bool) -> NoiseIs:
        return "drawn"

    def fresh_points(self, first: int, count: int) -> FreshPoints | None:
        """Of those replicates, if they have test points of their own."""
        return None

    def predicts_at_shared_points(self, replicate: int) -> bool:
        return True

    def enough_replicates(self, is_linear: bool) -> int | None:
        """How many there need be, where more would add nothing."""
        return None

    def training_set(self, replicate: int) -> tuple[Array, Array]:
        (batch,) = self.batches(replicate, replicate + 1)
        return batch.X[0].copy(), batch.coding.outcomes(batch.Y[0])

    @property
    def draw_seconds(self) -> float:
        """The rough cost of one training set."""
        return 1e-9 * (1000 + self.size.n_train * (10 + 4 * self.size.dimension))

    @property
    def can_draw_whole_sets(self) -> bool:
        return True

    @property
    def allows_other_draws(self) -> bool:
        """Whether a shortcut may draw something other than the sets of `batches`."""
        return False
