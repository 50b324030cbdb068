"""The manual is current, and its script runs as written."""

import inspect
import re
import subprocess

import numpy as np
from PIL import Image

import oracle
from accuracy import assert_close
from harness import BUILD, SOURCE, make_profile, run_script_fu
from marks import gimp2_only
from pictures import from_unit, scene
from registry import all_examples


def test_the_reference_is_current():
    made = subprocess.check_output([BUILD / "docs/make-reference"], text=True)
    assert made == (SOURCE / "docs/filters.md").read_text(), "run `make update-docs`"


def test_the_reference_says_first_when_to_use_each_filter():
    openings = re.findall(r"^## (.*)\n\n(.*)", (SOURCE / "docs/filters.md").read_text(), re.M)
    assert [name for name, text in openings if re.fullmatch(r"Use it [^.`]+\.", text)] == list(
        all_examples()
    )


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in [SOURCE / "README", *SOURCE.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {name}#{anchor}"


def test_the_filter_that_is_shown_whole_is_the_real_one():
    page = (SOURCE / "docs/adding-a-filter.md").read_text()
    header, source, line, case = re.findall(r"^```\w+\n(.*?)^```", page, re.S | re.M)
    assert header == (SOURCE / "engine/filters/tone/color-matrix.h").read_text()
    assert source == (SOURCE / "engine/filters/tone/color-matrix.c").read_text()
    assert line in (SOURCE / "engine/filters/list.h").read_text()
    assert case == inspect.getsource(oracle.color_matrix)


@gimp2_only("scripts are written differently")
def test_the_script_fu_example(tmp_path):
    script = re.search(r"```scheme\n(.*?)```", (SOURCE / "docs/scripting.md").read_text(), re.S)[1]
    pixels = scene(60, 70, 4)
    Image.fromarray(pixels).save(tmp_path / "in.png")
    run_script_fu(
        make_profile(tmp_path / "profile"), re.sub(r'"(\w+\.png)"', rf'"{tmp_path}/\1"', script)
    )
    grey = from_unit(oracle.apply(pixels, "desaturate mode=luma"), "uint8")
    assert_close(
        np.array(Image.open(tmp_path / "out.png")),
        oracle.apply(grey, "convolve kernel='1 2 1; 2 4 2'"),
    )
