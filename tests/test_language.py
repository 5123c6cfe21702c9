"""The catalogues agree, and a Chinese run is Chinese throughout."""

import json
import os
import re
import shutil
from string import Formatter

import pandas as pd
import pytest
from PIL import Image

from biasvar import fit_dataset, plot
from biasvar.figures import fonts
from biasvar.figures.settings import PLOTTED
from biasvar.text.words import messages
from figure_numbers import number_problems
from project import Project
from text_boxes import drawn_texts

CONFIG = """
datasets: {d: {kind: mixture, n_test: 500, resamples: 20}}
geometry: {replicates: 20}
studies:
  s: {target: cubic, noise_sd: 1, dimensions: [1, 5], estimators: {least_squares: {}, knn: {}}}
figures: {language: zh, dpi: 40, formats: pdf}
"""
NO_SYSTEM_FONTS = """
from matplotlib import font_manager as fonts
fonts.X11FontDirectories[:], fonts._get_fontconfig_fonts = [], list
fonts.fontManager.ttflist[:] = [f for f in fonts.fontManager.ttflist if "mpl-data" in f.fname]
"""
ENGLISH = re.compile(r"\b(the|of|and|error|bias|variance|least|squares)\b", re.IGNORECASE)


def places(message):
    return {name for _, name, _, _ in Formatter().parse(message) if name}


def test_the_catalogues_have_the_same_messages_with_the_same_places():
    english, chinese = messages("en"), messages("zh")
    assert english.keys() <= chinese.keys()
    for key, text in chinese.items():  # a loss may reword any message
        assert places(text) == places(
            english[key] if key in english else english[key.split(".", 2)[2]]
        ), key


def test_the_chinese_has_one_word_for_each_thing():
    text = "".join(messages("zh").values())
    assert not re.search(r"训练样本|偏差²|偏差的平方|[\d}] 最近邻|真值", text)


def test_a_chinese_run(tmp_path):
    project = Project(tmp_path, CONFIG)
    assert "findfont" not in project.run()
    page = re.sub(
        r"<(script|style|pre|code|cite)\b.*?</\1>|<[^>]*>",
        " ",
        project.read("figures/report.html"),
        flags=re.DOTALL,
    )
    assert all(
        term in page for term in ("最小二乘法", "k 最近邻", "偏差", "方差", "均方误差", "维度诅咒")
    )
    assert not ENGLISH.search(page + project.read("data/headlines.txt"))
    for path in tmp_path.glob("figures/**/*.png"):
        shown = json.loads(Image.open(path).info[PLOTTED])
        labels = [panel[key] for panel in shown["panels"] for key in ("title", "xlabel", "ylabel")]
        assert not ENGLISH.search(" ".join([shown["title"], shown["subtitle"], *labels]))
    assert list(number_problems(tmp_path)) == []
    before = project.outputs()
    project.run("--forcerun", "plot_study_s")
    assert project.outputs() == before


def test_without_a_chinese_font_no_job_starts_and_the_extra_brings_one(tmp_path):
    project = Project(tmp_path, "studies: {s: {target: bump}}\nfigures: {language: zh, dpi: 40}")
    project.write("site/sitecustomize.py", NO_SYSTEM_FONTS)
    bare = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    assert "pip install noto-cjk-sans-otc" in project.run(succeeds=False, env=bare)
    assert not (tmp_path / "data").exists()
    # A stand-in for the extra's package, with an installed font in it.
    project.write(f"site/{fonts.EXTRA}/__init__.py", "")
    font = fonts.cover([fonts.MAIN], "偏差", "").files[-1]
    shutil.copy(font.path, tmp_path / "site" / fonts.EXTRA)
    assert "findfont" not in project.run("figures/studies/s/bias_variance.png", env=bare)
    assert "missing from font" not in project.read("logs/plot_study/s.log")


@pytest.mark.filterwarnings("error:Glyph")
def test_a_character_that_no_font_has_gets_a_stand_in(capsys):
    table = pd.DataFrame(
        {"x": range(40), "z": [0, 1, 3, 2] * 10, "y": ["企鹅", "a\U0010fffd"] * 20}
    )
    texts = {text.get_text() for text in drawn_texts(plot(fit_dataset(data=table, label="y")))}
    assert {"企鹅", "a<10FFFD>"} <= texts and "no installed font" in capsys.readouterr().err
