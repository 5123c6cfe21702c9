"""The quantities that a result holds for each estimator and cell."""

import json
from typing import Any, Literal, NamedTuple

type Place = dict[str, Any]  # in a result: a value along each of some dimensions
type Role = Literal["total", "level", "part", "detail", "measure"]


class Term(NamedTuple):
    """The role says what it is to the error.

    A `total` is an error. Its `part`s, each with its sign, and the `level` that no estimator can
    lower add up to it. A `detail` says more about a part, and a `measure` is any other number that
    each replicate gives.
    """

    name: str
    long_name: str
    role: Role = "measure"
    sign: int = 1


class Terms(tuple[Term, ...]):
    def names(self, *roles: Role) -> list[str]:
        """In the order of the roles; with none, all."""
        if not roles:
            return [term.name for term in self]
        return [term.name for role in roles for term in self if term.role == role]

    @property
    def error(self) -> str:
        """The total by which estimators are ranked."""
        return self.names("total")[0]

    @property
    def whole(self) -> str:
        """The total that includes the level."""
        return self.names("total")[-1]

    def named(self, name: str) -> Term:
        return next(term for term in self if term.name == name)


def terms_as_attrs(loss: str, terms: Terms) -> dict[str, str]:
    """How a result stores them, with the name of its loss."""
    return {"loss_function": loss, "terms": json.dumps([term._asdict() for term in terms])}
