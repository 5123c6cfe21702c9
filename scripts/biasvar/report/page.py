"""Filling the report's template from the stored results."""

import json
import re
from functools import partial
from pathlib import Path, PurePosixPath

import jinja2
from markupsafe import Markup

from biasvar.config import nested, yaml_text
from biasvar.figures.resampling_words import resampling
from biasvar.report import formulas, lessons, playground, tables, verdicts
from biasvar.report.claims import claims
from biasvar.report.headlines import remarks
from biasvar.report.images import embedded, legible_width, small_print
from biasvar.report.settings import ReportSettings
from biasvar.report.stored import Results, of_kind
from biasvar.storage.contents import Contents
from biasvar.text import describe, notes, numbers
from biasvar.text.describe import Describer
from biasvar.text.names import Names


def render_page(results: Results, settings: ReportSettings) -> str:
    words = Describer(settings.config["figures"]["language"])
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        optimized=False,  # it is rendered once
    )
    environment.filters |= {
        "significant": numbers.significant,
        "number": numbers.number,
        "tex": formulas.mathml,
    }
    images = embedded(list(settings.figures))
    figures: dict[str, dict[str, dict[str, object]]] = {}
    for path, drawn in settings.figures.items():
        folder = PurePosixPath(path).parent.relative_to("figures").as_posix()
        figure = {
            "caption": drawn.caption,
            "uri": images[path],
            "is_histogram": "histograms" in drawn.draw,
        }
        if settings.config["figures"]["preset"] == "slide":  # which has no small print of its own
            figure["caption"] = words.sentences([drawn.caption, small_print(path)])
        figure["legible_width"] = f"{legible_width(path, settings.pixels_per_em)}px"
        figures.setdefault(folder, {})[PurePosixPath(path).stem] = figure
    versions: dict[str, str] = {}
    for analysis in results.values():
        versions |= json.loads(analysis.result.attrs["versions"])
    config = _without_unset(settings.config)
    environment.globals |= {
        "describe": describe,
        "words": words,
        "t": partial(_message, words),
        "headings": _headings,
        "Names": Names,
        "notes": lambda result: notes.sentences(words, notes.notes_of(result.attrs)),
        "estimators_in_words": _estimators_in_words,
        "resampling": partial(resampling, words),
        "remarks": partial(remarks, words),
        "formulas": formulas,
        "verdicts": verdicts,
        "tables": tables,
        "lessons": lessons.in_order(of_kind(results, "study")),
        "sources": settings.sources,
        "figures": figures,
        "datasets": of_kind(results, "dataset"),
        "fits": of_kind(results, "fit"),
        "resamples": of_kind(results, "resamples"),
        "geometry": of_kind(results, "geometry").get("geometry"),
        "studies": of_kind(results, "study"),
        "claims": claims(words, results),
        "k_play": playground.k_playground(words, results),
        "dimension_play": playground.dimension_playground(words, results),
        "config": config,
        "config_text": yaml_text.dump(config),
        "versions": versions | settings.versions,
    }
    return environment.get_template("report.html").render()


def _headings(page: Markup) -> list[tuple[int, Markup, Markup]]:
    """The level, id and text of each. They are taken from the page, so that none is missed."""
    found = re.findall(r'<(?:section|h3) id="([^"]*)">(?:\s*<h2>(.*?)</h2>|(.*?)</h3>)', page)
    return [
        (2 if major else 3, Markup(name), Markup(major or minor)) for name, major, minor in found
    ]


def _without_unset(value: object, key: str = "") -> object:
    if not isinstance(value, dict) or key == "params":
        return value
    return {
        name: _without_unset(setting, name)
        for name, setting in value.items()
        if setting is not None and (setting or name not in ("params", "depends_on"))
    }


def _message(words: Describer, key: str, /, **values: object) -> Markup:
    """Our own message may hold markup; what fills it is escaped."""
    return Markup(words.spaced(str(Markup(words.messages[key]).format(**values))))


def _estimators_in_words(words: Describer, study: Contents) -> str:
    described, names = [], Names(words, study)
    for name, entry in study.keys["estimators"].items():
        parts = [entry["class"]] if entry["class"] else []
        parts += [" → ".join(map(nested.shown, entry["steps"]))] if entry["steps"] else []
        title = names.entry(name)
        swept = {
            key: values
            for key, values in entry.items()
            if isinstance(values, list) and key != "steps"
        }
        parts += [f"{words.symbol(key)} = {words.values(values)}" for key, values in swept.items()]
        if entry.get("intercept") is False:
            parts.append(words("report.study.no_intercept"))
        parts += [f"{key} = {nested.shown(value)}" for key, value in entry["params"].items()]
        parts += [words("report.study.tuned")] if entry["tune"] else []
        described.append(
            words("list.aside", text=title, aside=words.clauses(parts)) if parts else title
        )
    return words("list.parts").join(described)
