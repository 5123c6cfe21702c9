"""The view that the user asks for, checked against what the study has."""

from collections.abc import Iterable
from dataclasses import replace

from biasvar.config.figures import Plot
from biasvar.core.errors import BiasvarError, nearest
from biasvar.figures.settings import FigureSettings, View
from biasvar.storage.contents import Contents

CHOICES = "x", "y", "hue", "col"
CURVES = "biasvar.figures.study."
MAPS = "biasvar.figures.maps.decision_map", "biasvar.figures.maps.side_by_side"
MOST_PANELS = 12


def with_view(figure: FigureSettings, asked: Plot, contents: Contents) -> FigureSettings:
    given = asked.model_dump(exclude_none=True)
    if "show" in given and not figure.draw.startswith(MAPS):
        raise BiasvarError("`show` applies only to a dataset's maps")
    for name in "xy":
        if (
            given.get(f"{name}scale") == "log"
            and min(end for end in [1, *given.get(f"{name}lim", ())] if end is not None) <= 0
        ):
            raise BiasvarError(f"{name}lim must be above 0 on a log scale")
    if not (chosen := [key for key in CHOICES if key in given]):
        return replace(figure, view=replace(figure.view, **given))
    if "dimension" not in contents.grid or not (figure.draw.startswith(CURVES) or asked.x):
        raise BiasvarError(f"`{chosen[0]}` applies only to a study's curves, which need an `x`")
    if asked.x:
        given["x"] = _axis(asked.x, contents)
    for term in asked.y or ():
        _check("y", term, _terms(contents))
    view = replace(figure.view, **given)
    _check_facets(view, contents)
    if asked.y or not figure.draw.startswith(CURVES):  # the figure's member title no longer holds
        return FigureSettings(f"{CURVES}curves_of", {}, figure.caption, view)
    return replace(figure, view=view)


def _check(key: str, name: str, known: Iterable[str]) -> None:
    if name not in (known := [*dict.fromkeys(known)]):
        hint = nearest(name, known, f"it has: {', '.join(known)}")
        raise BiasvarError(f"{key}: the study has no '{name}' to show there{hint}")


def _axis(name: str, study: Contents) -> str | dict[str, str]:
    swept = [dim for dim, values in study.grid.items() if not isinstance(values[0], str)]
    numeric = [
        (member.entry, key)
        for member in study.members
        for key in member.params
        if study.is_numeric(member.entry, key)
    ]
    _check("x", name, [*swept, *(key for _, key in numeric)])
    return name if name in swept else {entry: key for entry, key in numeric if key == name}


def _terms(study: Contents) -> list[str]:
    ratios = [f"{total}_ratio" for total in study.terms.names("total")]
    at_the_point = ["mean_prediction", "truth"] if study.has_mean_prediction else []
    return [*study.terms.names(), *ratios, *at_the_point]


def _check_facets(view: View, study: Contents) -> None:
    along = [*view.x.values()] if isinstance(view.x, dict) else [view.x]
    parameters = [key for member in study.members for key in member.params]
    for key, name in ("hue", view.hue), ("col", view.col):
        if name:
            _check(key, name, ["estimator", *study.grid, *parameters])
            if name in along or view.hue == view.col:
                raise BiasvarError(
                    f"{key}: '{name}' is shown twice; give x, hue and col different keys"
                )
    if view.col and view.col != "estimator":
        values = study.grid.get(view.col) or {
            str(member.params.get(view.col)) for member in study.members
        }
        if len(values) > MOST_PANELS:
            raise BiasvarError(
                f"col: that is {len(values)} panels, and the limit is {MOST_PANELS}; use `hue`"
            )
