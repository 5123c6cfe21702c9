"""Finding text that is clipped, overprinted or too small, from Matplotlib's own boxes."""

from itertools import combinations
from unittest import mock

from matplotlib.text import Text


def drawn_texts(figure):
    """Each text that a real drawing puts on the page, with its box."""
    found, draw = {}, Text.draw

    def recording(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            found[text] = text.get_window_extent(renderer).frozen()

    with mock.patch.object(Text, "draw", recording):
        figure.draw_without_rendering()
    return found


def text_problems(figure):
    boxes = drawn_texts(figure)
    assert boxes
    page = figure.bbox.padded(0.5)
    for text, box in boxes.items():
        if not (page.contains(*box.min) and page.contains(*box.max)):
            yield f"{text.get_text()!r} is clipped"
        if text.get_fontsize() < 7:
            yield f"{text.get_text()!r} is under 7 pt"
    for (text, box), (other, other_box) in combinations(boxes.items(), 2):
        if box.padded(-0.01).overlaps(other_box):
            yield f"{text.get_text()!r} overlaps {other.get_text()!r}"
    for axes in figure.axes:
        if min(axes.get_window_extent().size) < 0.5 * figure.dpi:
            yield "a panel is crushed"
