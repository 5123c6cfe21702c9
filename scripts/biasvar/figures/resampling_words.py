"""How a dataset's decomposition was made, in words for its figure and its table."""

from biasvar.analysis.analysis import Analysis
from biasvar.text.describe import Describer
from biasvar.text.names import Names
from biasvar.text.notes import notes_of


def resampling(words: Describer, analysis: Analysis, split_key: str = "") -> str:
    """`split_key` is that of the loss's own sentence about its terms."""
    contents, result = analysis.contents, analysis.result
    words, count = words.about(contents), contents.keys["resamples"]
    split = words(split_key) if split_key else ""
    if contents.keys["kind"] != "table":
        return words.sentences([words("resampling.fresh", count=count), split])
    if result.attrs["format_version"] < 3:
        return words.sentences([words("resampling.overlapping", count=count), split])
    sentences = [words("resampling.pairs", count=count // 2)]
    is_missing = result["loss"].isnull()
    if not contents.grid:
        sentences.append(words("resampling.size", rows=result.attrs["n_train"]))
        if labels := result["estimator"][is_missing].values.tolist():
            titles = [Names(words, contents).title(label, inline=True) for label in labels]
            sentences.append(words("resampling.too_few", estimators=words.listed(titles, 2)))
    notes = {note["key"]: note for note in notes_of(result.attrs)}
    is_infinite = result["estimator"].isin(notes.get("infinite_split", {}).get("names", []))
    if (result["variance"].isnull() & ~is_missing & (~is_infinite | ("no_room" in notes))).any():
        sentences.append(words("resampling.no_room"))
    if labels := result["estimator"][is_infinite].values.tolist():
        titles = [Names(words, contents).title(label, inline=True) for label in labels]
        sentences.append(words("resampling.infinite", estimators=words.listed(titles, 3)))
    return words.sentences([*sentences, words("resampling.no_truth")])
