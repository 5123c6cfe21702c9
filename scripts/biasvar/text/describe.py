"""A study's design in words, for figures and the report."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

from biasvar.storage.contents import Contents
from biasvar.text.numbers import number, setting
from biasvar.text.words import Words
from biasvar.usercode.tuples import with_tuples

type Keys = Mapping[str, Any]  # an entry of the config, as its result records it


def is_at_cube_centre(study: Keys) -> bool:
    """Whether it has ESL's design for the curse of dimensionality."""
    usual = {"at": "origin", "noise_sd": 0, "snr": None, "design": "random", "loss": "squared"}
    usual["inputs"] = {"kind": "uniform", "low": -1, "high": 1}
    return all(study[key] == value for key, value in usual.items()) and not study.get("classes")


def has_test_set(dataset: Keys) -> bool:
    """Otherwise its errors are cross-validated."""
    return dataset["kind"] != "table" or bool(dataset["test_path"])


class Describer(Words):
    def about(self, *entries: Contents) -> Self:
        """With the words of their loss, and with none of ours for a key of the user's."""
        terms = (term for entry in entries for term in entry.terms)
        known = {f"term.short.{t.name}": t.long_name[0].upper() + t.long_name[1:] for t in terms}
        is_brier = entries[0].loss == "squared" and entries[0].keys.get("classes")
        known |= self.of_loss("brier" if is_brier else entries[0].loss).messages
        for key in (key for entry in entries for key in self._keys_of_others(entry)):
            known.pop(f"axis.{key}", None)
            known.pop(f"symbol.{key}", None)
        return self._with(known)

    def of_loss(self, loss: str) -> Self:
        prefix, known = f"loss.{loss}.", self.messages
        return self._with(
            known | {k.removeprefix(prefix): known[k] for k in known if k.startswith(prefix)}
        )

    def _with(self, messages: dict[str, str]) -> Self:
        described = copy.copy(self)
        described.messages = messages
        return described

    def _keys_of_others(self, entry: Contents) -> Iterator[str]:
        """Those of the estimators and the target that the catalogue does not know."""
        for member in entry.members:
            if not (member.is_built_in and f"family.{member.entry}.name" in self):
                yield from member.params
        yield from entry.keys.get("inputs", {}).get("params", ())
        target = entry.keys.get("target")
        if isinstance(target, dict) and f"target.{target.get('function')}" not in self:
            yield from target["params"]

    def values(self, values: Sequence[Any]) -> str:
        """Those of a sweep."""
        if not all(type(value) in (int, float) for value in values):
            return self.listed(list(map(setting, values)))
        is_run = list(values) == list(range(int(values[0]), int(values[0]) + len(values)))
        if len(values) > (3 if is_run else 8):
            ends = {"first": number(values[0]), "last": number(values[-1]), "count": len(values)}
            return self("list.run" if is_run else "list.range", **ends)
        return self.listed(list(map(number, values)))

    def axis(self, name: str) -> str:
        """The label of a swept key or a parameter; the user's own keep their names."""
        return self.messages.get(f"axis.{name}", name)

    def term(self, name: str) -> str:
        """A stored variable's name in full, for an axis."""
        return self.messages.get(f"term.long.{name}") or self(f"term.short.{name}")

    def symbol(self, name: str) -> str:
        """Its short form, for use inside a sentence."""
        return self.messages.get(f"symbol.{name}", name)

    def place(self, name: str, value: object) -> str:
        """Such as `N = 500`."""
        return f"{self.symbol(name)} = {self._given(value)}"

    def places(self, cell: Mapping[str, object]) -> str:
        return self.clauses(self.place(name, value) for name, value in cell.items())

    def _given(self, value: object) -> str:
        """A key's value, which may be a sweep."""
        if isinstance(value, list):
            return self._given(value[0]) if len(value) == 1 else self("design.varied")
        return setting(with_tuples(value))

    def target(self, study: Keys) -> str:
        if classes := study.get("classes"):
            return self._classes(classes)
        target = study["target"]
        name, params = target, dict[str, object]()
        if isinstance(target, dict):  # with keywords, or from Python an object that can be called
            name, params = target.get("function") or target["class"], target["params"]
        formula = self.messages.get(f"target.{name}", f"f = {name}")
        if not params:
            return formula
        general = self.messages.get(f"target.general.{name}", formula)
        return self("list.aside", text=general, aside=self.places(params))

    def _classes(self, keys: Keys) -> str:
        if not isinstance(keys["means"], list):
            text = self("design.classes.users", name=keys["means"])
        else:
            kind = "mixture" if keys["components"] else "gaussians"
            text = self(f"design.classes.{kind}", count=len(keys["means"]), each=keys["components"])
        if keys["priors"]:
            priors = self("design.classes.priors", priors=self.values(keys["priors"]))
            return self("list.aside", text=text, aside=priors)
        return text

    def inputs(self, study: Keys) -> str:
        if not (keys := study.get("classes")):
            distribution = self._distribution(study["inputs"])
            return self(f"design.{study['design']}", distribution=distribution)
        parts = [self("design.classes.fixed") if study["design"] == "fixed" else ""]
        if isinstance(keys["means"], list):
            count = max(len(keys["means"][0]), len((keys["covariances"] or [()])[0]))
            if count < max(study["dimensions"]):
                parts.append(self("design.classes.added", count=count))
        return self.clauses(parts)

    def _distribution(self, keys: Keys) -> str:
        kind = next((key for key in ("covariance", "ar1") if keys.get(key)), keys["kind"])
        if keys.get("standardize") in (True, [True]):
            kind = "standardize"
        shown = {key: self._given(value) for key, value in keys.items()}
        paths = keys.get("path") or "data"
        shown["path"] = self.listed(paths) if isinstance(paths, list) else paths
        text = self(f"design.inputs.{kind}", **shown)
        params = keys.get("params")
        return self("list.aside", text=text, aside=self.places(params)) if params else text

    def noise(self, study: Keys) -> str:
        if study.get("classes"):
            return ""
        kind, level = study["noise"]["kind"], "snr" if study["snr"] else "noise_sd"
        if not study[level]:
            return self("design.noise.none")
        shape = kind if f"design.shape.{kind}" in self else "users"
        df = study["noise"].get("df")
        shape = "several_t" if isinstance(df, list) and len(df) > 1 else shape
        noise = self(f"design.shape.{shape}", name=kind, df=self._given(df))
        if isinstance(study[level], list) and len(study[level]) > 1:
            return self(f"design.noise.several_{level}", noise=noise)
        return self(f"design.noise.{level}", noise=noise, level=self._given(study[level]))

    def test_points(self, study: Keys) -> str:
        at = study["at"]
        if isinstance(at, str):
            return self(f"design.at.{at}")
        if not isinstance(at, dict):
            point = [*map(number, at)] if isinstance(at, list) else [number(at), "…", number(at)]
            shown = [*point[:6], "…"] if len(point) > 6 else point
            return self("design.at.point", point=", ".join(shown))
        if "inputs" in at:
            return self("design.at.shifted", distribution=self._distribution(at["inputs"]))
        if "points" in at:
            count = len(at["points"])
            if count == 1:
                return self.test_points({"at": at["points"][0]})
            return self("design.at.points", count=count)
        return (
            self("design.at.grid", count=at["grid"]) if "grid" in at else self("design.at.random")
        )

    def tuning(self, entry: Keys) -> str:
        """How an entry of estimators chooses its setting."""
        folds, rows = entry["tune"]["folds"], entry["tune"]["validation"]
        way = "validation" if rows else "folds" if isinstance(folds, int) else folds
        return self(f"design.tuning.{way}", count=rows or folds)

    def replicates(self, counts: Iterable[float]) -> str:
        """`counts` are those that were run."""
        distinct = sorted(set(counts))
        ends = {"least": number(distinct[0]), "most": number(distinct[-1])}
        key = {1: "one", 2: "two"}.get(len(distinct), "many")
        return self(f"design.replicates.{key}", **ends)
