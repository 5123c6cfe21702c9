"""What an entry of the config holds, whether it is still to run or is read from its result.

The planner has only the config, and `biasvar.plot` only the result, which the user may have cut
down. Both give its contents, and those decide the figures.
"""

import json
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from biasvar.core.terms import Term, Terms

if TYPE_CHECKING:
    import xarray as xr

TUNED_ENTRY = ".tuned"  # ends the name of the entry that `tune` adds


class Member(NamedTuple):
    """One estimator of an entry under `estimators`."""

    label: str
    entry: str
    params: dict[str, Any]
    is_built_in: bool


@dataclass(frozen=True)
class Contents:
    keys: dict[str, Any]
    members: list[Member] = field(default_factory=list)
    grid: dict[str, list[Any]] = field(default_factory=dict)  # the values along each sweep
    loss: str = ""  # its name in the config
    terms: Terms = field(default_factory=Terms)

    @classmethod
    def stored(cls, result: xr.Dataset) -> Self:
        keys = json.loads(result.attrs["config"])
        if "terms" not in result.attrs:
            return cls(keys)
        terms = Terms(Term(**term) for term in json.loads(result.attrs["terms"]))
        grid = {str(dim): result[dim].values.tolist() for dim in result[terms.error].dims[1:]}
        return cls(keys, _stored_members(result, keys), grid, result.attrs["loss_function"], terms)

    @cached_property
    def entries(self) -> dict[str, list[Member]]:
        found: dict[str, list[Member]] = {}
        for member in self.members:
            found.setdefault(member.entry, []).append(member)
        return found

    @cached_property
    def varied(self) -> dict[str, list[str]]:
        """For each entry, the parameters in which its members differ."""
        return {
            entry: [
                name
                for name in sorted(members[0].params)
                if len({str(member.params[name]) for member in members}) > 1
            ]
            for entry, members in self.entries.items()
        }

    @cached_property
    def methods(self) -> dict[str, str]:
        """What each estimator counts as among rivals: its entry, or itself if there is no other."""
        is_alone = len(self.entries) == 1
        return {member.label: member.label if is_alone else member.entry for member in self.members}

    @property
    def tuned(self) -> dict[str, str]:
        """The label of each entry's tuned estimator, where both are there."""
        return {
            entry: self.entries[entry + TUNED_ENTRY][0].label
            for entry in self.entries
            if entry + TUNED_ENTRY in self.entries
        }

    def tuned_parameter(self, entry: str) -> str | None:
        """That whose value is `chosen`; None where that is a position in the sweep."""
        varied = self.varied[entry]
        return varied[0] if len(varied) == 1 and self.is_numeric(entry, varied[0]) else None

    def choices(self, entry: str) -> dict[str, float]:
        """For each label of the entry, the value of `chosen` that stands for it."""
        parameter = self.tuned_parameter(entry)
        return {
            member.label: member.params[parameter] if parameter else position
            for position, member in enumerate(self.entries[entry], start=1)
        }

    def is_numeric(self, entry: str, parameter: str) -> bool:
        return all(type(m.params.get(parameter)) in (int, float) for m in self.entries[entry])

    def of_family(self, name: str) -> list[Member]:
        """Those of a built-in family; a class of the user's may have the same name."""
        return [member for member in self.entries.get(name, ()) if member.is_built_in]

    @property
    def has_mean_prediction(self) -> bool:
        """Whether it has just one, whose distance from the truth is the bias."""
        return "at" in self.keys and self.has_one_point and "bias2" in self.terms.names()

    @property
    def has_one_point(self) -> bool:
        at = self.keys["at"]
        return len(at.get("points", ())) == 1 if isinstance(at, dict) else at != "training"


def _stored_members(result: xr.Dataset, keys: dict[str, Any]) -> list[Member]:
    table = result["estimator"].coords.to_dataset().to_dataframe()
    along = [str(name) for name, coord in result.coords.items() if coord.dims == ("estimator",)]
    members = {}
    for entry, rows in table.groupby("family", sort=False):
        # A coordinate is NaN or empty for an estimator without that parameter.
        names = [
            name
            for name in along
            if name not in ("estimator", "family", "title")
            and (rows[name].notna() & (rows[name] != "")).any()
        ]
        is_built_in = not any(
            keys["estimators"][str(entry).removesuffix(TUNED_ENTRY)][key]
            for key in ("class", "steps")
        )
        for label in rows.index:
            params = {name.removeprefix("param_"): _plain(rows[name][label]) for name in names}
            members[label] = Member(label, str(entry), params, is_built_in)
    return [members[label] for label in table.index]


def _plain(value: str | float) -> str | float | None:
    if isinstance(value, str):
        return value
    return None if math.isnan(value) else int(value) if value % 1 == 0 else float(value)
