"""The catalogues are complete and current, and GIMP shows them after `make install-user`."""

import gettext
import re
import shutil
import subprocess

import numpy as np
import pytest

import menu
from harness import BUILD, SOURCE
from locales import locale_env
from marks import due_by_release, needs_display
from reading import InstalledGimp

LANGUAGES = sorted(path.stem for path in (SOURCE / "po").glob("*.po"))


def catalogues(root, command):
    return subprocess.run(
        ["sh", root / "po/catalogues.sh", command], timeout=300, capture_output=True, text=True
    )


def entries(language):
    """The built catalogue, less its plurals."""
    catalogue = gettext.translation("gimp-cuda", BUILD / "locale", [language])._catalog
    return {source: text for source, text in catalogue.items() if isinstance(source, str)}


def plain(label):
    return label.replace("_", "")


def test_potfiles_and_the_catalogues_are_current():
    result = catalogues(SOURCE, "check")
    assert "is faulty" not in result.stderr
    due_by_release(result.returncode and result.stderr)


@pytest.fixture
def tree(tmp_path):
    """A small project with the same script, and a complete catalogue."""
    for folder in ("po", "batch", "cuda", "engine", "plot", "plugin"):
        (tmp_path / folder).mkdir()
    shutil.copy(SOURCE / "po/catalogues.sh", tmp_path / "po")
    header = (SOURCE / "po/de.po").read_text("utf-8").split("\n\n")[0]
    (tmp_path / "plugin/a.c").write_text('_("%d steps"); N_("Open");\n')
    (tmp_path / "po/POTFILES").write_text("plugin/a.c\n")
    (tmp_path / "po/de.po").write_text(
        f'{header}\n\n#, c-format\nmsgid "%d steps"\nmsgstr "%d Schritte"\n\n'
        'msgid "Open"\nmsgstr "Auf"\n',
        "utf-8",
    )
    assert catalogues(tmp_path, "check").returncode == 0
    return tmp_path


@pytest.mark.parametrize(
    "name, old, new, complaint",
    [
        ("cuda/b.cu", "", '_("Open");', "POTFILES is stale"),
        ("plugin/a.c", "N_(", '_("Close"); N_(', "lacks translations"),
        ("plugin/a.c", 'N_("Open");', "", "no longer use"),
        ("po/de.po", '"Auf"', '""', "lacks translations"),
        ("po/de.po", 'msgid "Open"', '#, fuzzy\nmsgid "Open"', "fuzzy ones"),
        ("po/de.po", "%d Schritte", "%s Schritte", "is faulty"),
    ],
)
def test_the_check_finds_each_fault(tree, name, old, new, complaint):
    path = tree / name
    path.touch()
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    result = catalogues(tree, "check")
    assert result.returncode == 1 and complaint in result.stderr


def test_an_update_follows_strings_but_not_line_numbers(tree):
    (tree / "plugin/a.c").write_text('N_("Open");\n')
    (tree / "cuda/b.cu").write_text('_("Open");\n')
    assert catalogues(tree, "update").returncode == catalogues(tree, "check").returncode == 0
    before = (tree / "po/de.po").read_bytes()
    (tree / "plugin/a.c").write_text('\n\nN_("Open");\n')
    assert catalogues(tree, "update").returncode == 0
    assert (tree / "po/de.po").read_bytes() == before


@pytest.mark.parametrize("language", LANGUAGES)
def test_labels_keep_their_mnemonics(language):
    labels = {
        source: text
        for source, text in entries(language).items()
        if re.fullmatch(r"[^_=]*_[^_=]+", source)
    }
    assert "_Cancel" in labels
    assert [text for text in labels.values() if text.count("_") != 1] == []


@needs_display
@pytest.mark.parametrize(
    "language, locale, filters, histogram, mean",
    [
        ("de", "de_DE", "Filter", "Histogramm", ["Durchschnitt:", "0,2000"]),
        ("zh_CN", "zh_CN", "滤镜(R)", "直方图", ["平均值：", "0.2000"]),
    ],
)
def test_the_menu_and_a_window_are_translated_after_install_user(
    tmp_path, language, locale, filters, histogram, mean
):
    with InstalledGimp(tmp_path / "a b", locale_env(locale)) as gui:
        labels = {plain(source): plain(text) for source, text in entries(language).items()}
        submenus = [labels[submenu] for submenu in menu.SUBMENUS]
        assert labels["Histogram..."].startswith(histogram)
        gui.show_an_image()
        assert [label.text for label in gui.open_menu(filters, "CUDA")] == submenus
        gui.close_menus()
        shown = {label.text for label in gui.open_menu(filters, "CUDA", submenus[0])}
        basics = [entry for entry in menu.entries().values() if entry.submenu == menu.SUBMENUS[0]]
        assert shown == {labels[entry.path[-1]] for entry in basics}
        gui.close_menus()

        layer = gui.new_layer(np.full((2, 2, 3), 51, np.uint8))
        gui.begin("plug-in-cuda-histogram", 0, layer.image, layer.id, 0)
        gui.expect(*mean)
        gui.screen.window(histogram).close_with("Escape")
        gui.receive()
