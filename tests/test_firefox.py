"""The report in Firefox, which Playwright cannot drive as Debian builds it."""

import io
import json
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from project import Project, wait_for

FIREFOX = shutil.which("firefox-esr")
PREFERENCES = {
    "browser.dom.window.dump.enabled": True,
    "browser.navigation.requireUserInteraction": False,
    "network.dns.disabled": True,  # so that it calls no service of its own
}


@pytest.mark.xdist_group("default")
@pytest.mark.skipif(not FIREFOX, reason="no firefox-esr on PATH")
def test_sliders_tables_and_the_back_button(default_run, tmp_path):
    folder = Project(tmp_path)
    steps = Path(__file__).with_name("firefox_steps.js").read_text()
    page = default_run.read("figures/report.html")
    folder.write("report.html", page.replace("</body>", f"<script>{steps}</script></body>"))
    folder.write("other.html", "<script>setTimeout(() => history.back(), 500)</script>")
    settings = (f'user_pref("{key}", {json.dumps(value)});' for key, value in PREFERENCES.items())
    folder.write("profile/user.js", "\n".join(settings))
    options = "--headless", "--profile", tmp_path / "profile", "--window-size=1366,900"
    with (tmp_path / "printed").open("w") as printed:
        command = [FIREFOX, *options, (tmp_path / "report.html").as_uri()]
        with subprocess.Popen(command, stdout=printed, stderr=subprocess.DEVNULL) as firefox:
            try:
                wait_for(lambda: "SEEN " in folder.read("printed"))
            finally:
                firefox.terminate()
    seen = json.loads(folder.read("printed").partition("SEEN ")[2].splitlines()[0])
    copied, bump = pd.read_csv(io.StringIO(seen.pop("csv"))), default_run.open("studies/bump")
    assert_allclose(copied.mse, bump.mse.squeeze())
    step, frames = default_run.open("studies/step"), default_run.open("resamples/mixture")
    assert seen == {
        "images": len([*default_run.folder.glob("figures/**/*.png")]),
        "overflow": False,
        "error": f"{frames.frame_test_error[1].sel(frame_k=1):.3f}",
        "hasEarlier": True,
        "best": step.title[step.mse.squeeze().argmin("estimator")].item(),
        "filtered": 2,
        "agreeAfterBack": True,
    }
