"""The Histogram and GPU Status windows and the menu's icons, in real GIMP on a virtual screen."""

import configparser
import json

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from gui import WITH_LAST_VALS, needs_display
from harness import CANCEL, SOURCE, STANDIN, PdbError, wait_until
from reading import InstalledGimp, ReadableGimp

pytestmark = needs_display

# Red has a quarter of its pixels at each of four levels; green and blue are flat.
PIXELS = np.tile(np.array([[[0, 20, 30], [102, 20, 30], [153, 20, 30], [255, 20, 30]]], np.uint8),
                 (10, 5, 1))
NO_VARIABLES = dict.fromkeys(["GIMP_CUDA_BACKEND", "GIMP_CUDA_MEMORY", "GIMP_CUDA_MEMORY_MB"])


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with ReadableGimp(tmp_path_factory.mktemp("windows"), NO_VARIABLES, worker=None) as started:
        yield started


@pytest.fixture
def gui(running):
    """With nothing stored in its profile."""
    for path in running.profile.glob("gimp-cuda/*.ini"):
        path.unlink()
    yield running
    assert "CRITICAL" not in running.log()


def open_histogram(gui, layer):
    return gui.open("Histogram", "plug-in-cuda-histogram", layer.image, layer.id, 0)


def expect_rows(gui, rows):
    """Waits for the cells beside each label. A GtkTable lists its children last to first."""
    def shown(texts, label, cells):
        return label in texts and texts[texts.index(label) + 1:][:len(cells)] == cells

    wait_until(lambda: all(shown(gui.texts()[::-1], f"{label}:", cells.split("|"))
                           for label, cells in rows.items()))


def is_red_bar(pixels):
    return np.abs(pixels - np.array([227, 56, 54])).max(2) <= 2


def finish(gui, window, key="alt+c"):
    window.focus().close_with(key)
    return gui.receive()


def save_as(gui, path):
    gui.screen.window("Export Histogram").keys("ctrl+a").type(str(path))
    gui.expect(str(path))
    gui.screen.xdotool("key", "Return")


def dismiss(gui, title, cause):
    message = gui.screen.window(title)
    wait_until(lambda: any(cause in text for text in gui.texts()))
    message.close_with("Return")


def test_the_histogram_opens_from_the_menu_and_changes_nothing(gui):
    layer = gui.new_layer(PIXELS)
    display = gui.show(layer)
    gui.call("gimp-image-clean-all", layer.image)
    window = gui.open_from_menu(layer, "Histogram")
    value = PIXELS.max(2) / 255
    expect_rows(gui, {"Mean": f"{value.mean():.4f}", "Std dev": f"{value.std():.4f}",
                      "Pixels": "200", "Clipped low": "0", "Clipped high": "50"})
    window.close_with("Escape")
    assert not gui.call("gimp-image-is-dirty", layer.image)
    gui.call("gimp-display-delete", display)


def test_a_dragged_range_has_its_own_statistics(gui):
    window = open_histogram(gui, gui.new_layer(PIXELS))
    width = window.geometry()[2]
    window.keys("alt+n", "End")
    expect_rows(gui, {"Count": "200|200|200", "Clipped low": "50|0|0"})
    window.drag((width * 3 // 4, 150), (width // 4, 150))
    expect_rows(gui, {"Count": "100|0|0", "Percentile": "50.0|0.0|0.0", "Mean": "0.5000",
                      "Std dev": "0.1000", "Pixels": "200|200|200"})
    window.keys("alt+f").type("103\t")
    expect_rows(gui, {"Count": "50|0|0", "Median": "0.6000"})
    window.keys("alt+i", "Home")  # two bins, which the range widens to fill
    expect_rows(gui, {"Count": "200|200|200"})
    window.click(width // 4, 150)
    expect_rows(gui, {"Count": "100|200|200", "Mean": "0.2000"})
    window.keys("alt+r")
    gui.expect("Value", "0", "255")
    assert finish(gui, window)[0] == 6 * 256


def test_the_logarithmic_scale_raises_a_small_bar(gui):
    pixels = np.full((32, 32, 3), 255, np.uint8)
    pixels[0, :31, 0] = 0
    window = open_histogram(gui, gui.new_layer(pixels))
    window.keys("alt+n", "Down", "alt+i", "Home")

    def ratio():
        red = is_red_bar(window.pixels()[60:]).sum(0)
        left, right = red[len(red) // 3], red[len(red) * 2 // 3]
        return left / right if right else 0

    wait_until(lambda: ratio() == pytest.approx(31 / 993, abs=0.01))
    window.click(-24, 50)
    wait_until(lambda: ratio() == pytest.approx(np.log(32) / np.log(994), abs=0.01))
    finish(gui, window)


def test_float_values_out_of_range_are_counted(gui):
    pixels = np.array([-1, 0, 0.5, 0.75, 1, 2, 3, np.nan], np.float32).reshape(1, -1, 1)
    window = open_histogram(gui, gui.new_layer(pixels))
    expect_rows(gui, {"Pixels": "7", "Clipped low": "2", "Clipped high": "3", "Below 0": "1",
                      "Above 1": "2", "Not a number": "1"})
    window.keys("alt+f").type("192\t192\t")
    expect_rows(gui, {"Count": "1", "Mean": "0.7500"})
    finish(gui, window)


def test_refresh_follows_the_selection_and_survives_a_closed_image(gui):
    layer = gui.new_layer(PIXELS)
    display = gui.show(layer)
    window = gui.open_from_menu(layer, "Histogram")
    expect_rows(gui, {"Pixels": "200"})
    gui.call("gimp-image-select-rectangle", layer.image, 2, 0, 0, 3, 4)
    window.focus().keys("alt+s")
    expect_rows(gui, {"Pixels": "12"})
    gui.expect("layer (selection)")
    gui.call("gimp-image-undo-disable", layer.image)
    gui.call("gimp-image-remove-layer", layer.image, layer.id)
    window.focus().keys("alt+s")
    dismiss(gui, "Could Not Refresh the Histogram", "")
    expect_rows(gui, {"Pixels": "12"})
    window.focus().close_with("Escape")
    gui.call("gimp-display-delete", display)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_the_window_returns_and_remembers_its_bins(gui, dtype):
    white = 1 if dtype == "float32" else np.iinfo(dtype).max
    layer = gui.new_layer((np.random.default_rng(1).random((9, 11, 4)) * white).astype(dtype))
    window = open_histogram(gui, layer)
    window.keys("alt+i", "Up")
    gui.expect("127")
    counts, stats = layer_results = finish(gui, window)[1::2]
    for shown, direct in zip(layer_results, layer.histogram(128)):
        assert shown == pytest.approx(direct.ravel(), rel=1e-12)
    again = gui.call("plug-in-cuda-histogram", WITH_LAST_VALS, layer.image, layer.id, 0)
    assert again[1] == pytest.approx(counts) and again[3] == pytest.approx(stats)


def test_the_window_exports_after_mistakes(gui, tmp_path):
    window = open_histogram(gui, gui.new_layer(PIXELS))
    window.keys("alt+n", "Down", "alt+i", "Home", "alt+e")
    save_as(gui, tmp_path / "h.txt")
    dismiss(gui, "Unknown File Type", "must end in .csv")
    save_as(gui, tmp_path / "h.json")
    wait_until((tmp_path / "h.json").exists)
    assert json.loads((tmp_path / "h.json").read_text())["channels"]["red"]["counts"] == [100, 100]

    window.focus().keys("alt+e")
    chooser = gui.screen.window("Export Histogram")
    gui.expect("h.json")
    chooser.keys("alt+t", "End", "Up")
    gui.expect("h.png")
    chooser.keys("alt+e")
    wait_until((tmp_path / "h.png").exists)
    plot = np.asarray(Image.open(tmp_path / "h.png"))[46:366, 96:1240]
    assert is_red_bar(plot).all(), "two equal bins of red fill the plot"
    finish(gui, window)


def test_the_export_procedure_asks_for_a_file_and_remembers_it(gui, tmp_path):
    layer, path = gui.new_layer(PIXELS), tmp_path / "h.json"
    call = ("plug-in-cuda-histogram-export", layer.image, layer.id, 0, "")
    with pytest.raises(PdbError) as caught:
        finish(gui, gui.open("Export Histogram", *call), "Escape")
    assert caught.value.status == CANCEL
    gui.open("Export Histogram", *call).keys("alt+i", "Home", "alt+n")
    save_as(gui, path)
    gui.receive()
    first = path.read_text()
    assert json.loads(first)["bins"] == 2
    path.unlink()
    gui.call(call[0], WITH_LAST_VALS, *call[1:])
    assert path.read_text() == first


def open_status(gui):
    return gui.open("GPU Status", "plug-in-cuda-info")


def stored_settings(gui):
    settings = configparser.ConfigParser()
    settings.read(gui.profile / "gimp-cuda/settings.ini")
    return [settings["settings"][key] for key in ("backend", "memory", "memory-mb")]


def test_the_status_says_why_there_is_no_gpu(gui):
    info = gui.info()
    assert info["backend"] == "cpu" and info["memory"] == "host" and info["reason"]
    window = open_status(gui)
    gui.expect(info["device"], info["reason"])
    assert not any("Overridden" in text for text in gui.texts())
    window.keys("alt+b", "Down")
    gui.expect("Nothing: the back end is set to the GPU only")
    window.keys("alt+t")
    wait_until(lambda: {"No GPU to test", "Failed"} & set(gui.texts()))
    with pytest.raises(PdbError) as caught:
        finish(gui, window)
    assert caught.value.status == CANCEL
    assert not (gui.profile / "gimp-cuda/settings.ini").exists()


def test_ok_stores_the_settings_and_reset_clears_them(gui):
    window = open_status(gui)
    window.keys("alt+b", "End", "alt+m", "End", "alt+u").type("300")
    assert "reason: the back end is set to cpu\n" in finish(gui, window, "Return")
    assert stored_settings(gui) == ["cpu", "explicit", "300"]
    window = open_status(gui)
    gui.expect("300", "the back end is set to cpu")
    finish(gui, window.keys("alt+r"), "alt+o")
    assert stored_settings(gui) == ["auto", "auto", "0"]


def test_a_bad_stored_setting_is_reported_and_can_be_mended(gui):
    (gui.profile / "gimp-cuda").mkdir(exist_ok=True)
    (gui.profile / "gimp-cuda/settings.ini").write_text("[settings]\nbackend=quantum\n")
    window = open_status(gui)
    dismiss(gui, "Could Not Read the Settings", "quantum")
    finish(gui, window, "alt+o")
    assert stored_settings(gui) == ["auto", "auto", "0"]


def test_the_environment_wins_visibly_and_is_not_stored(tmp_path):
    with ReadableGimp(tmp_path, {**NO_VARIABLES, "GIMP_CUDA_BACKEND": "cpu"}) as gui:
        window = open_status(gui)
        gui.expect("Overridden by the environment: GIMP_CUDA_BACKEND=cpu",
                   "the back end is set to cpu")
        assert sum("Overridden" in text for text in gui.texts()) == 1
        finish(gui, window, "alt+o")
        assert stored_settings(gui) == ["auto", "auto", "0"]


@pytest.mark.skipif(not STANDIN.exists(), reason="built without CUDA")
def test_with_a_card_the_status_names_it_and_the_self_test_runs(tmp_path):
    with ReadableGimp(tmp_path, NO_VARIABLES, worker=STANDIN) as gui:
        info = gui.info()
        assert info["backend"] == "cuda"
        window = open_status(gui)
        gui.expect(info["device"], f"Supports CUDA {info['driver']}", info["memory"].title())
        window.keys("alt+t")
        gui.expect("Stop")
        window.keys("alt+s")  # the whole test would take the stand-in minutes
        wait_until(lambda: "Stopped" in gui.texts(), 600)
        assert any("agrees with the CPU" in text for text in gui.texts())
        window.keys("alt+t")
        gui.expect("Testing…")
        finish(gui, window, "alt+o")  # closing in mid-test is safe
        assert "CRITICAL" not in gui.log()


def test_the_self_test_passes_on_a_real_card(gimp, tmp_path):
    if (info := gimp.info())["backend"] != "cuda":
        pytest.skip(f"needs a GPU: {info['reason']}")
    with ReadableGimp(tmp_path) as gui:
        window = open_status(gui).keys("alt+t")
        assert wait_until(lambda: {"Passed", "Failed"} & set(gui.texts()), 600) == {"Passed"}
        finish(gui, window, "alt+o")


def test_every_menu_entry_has_an_icon_of_its_own(gui):
    names = [name.removeprefix("plug-in-cuda-") for name in gui.menu_entries().values()]
    assert "histogram" in names
    assert len({(SOURCE / f"icons/{name}.svg").read_text() for name in names}) == len(names)


@pytest.mark.parametrize("theme", ["Dark", "Light"])
def test_the_icons_show_in_the_menu_after_install_user(tmp_path, theme):
    with InstalledGimp(tmp_path / "a b", gimprc=f'(theme "{theme}")') as gui:
        entries = len(gui.menu_entries())
        gui.open_cuda_menu()

        def tiles():
            """The patches of the icons' ground that have their green in them."""
            screen = gui.screen.pixels()
            green = (screen == (0x8f, 0xd4, 0x30)).all(2)
            marks = ndimage.binary_closing(green | (screen == 0x3a).all(2), np.ones((1, 9)))
            boxes = ndimage.find_objects(ndimage.label(marks, np.ones((3, 3)))[0])
            return [green[box].shape for box in boxes if green[box].any()]

        wait_until(lambda: tiles() == [(16, 16)] * entries)
        gui.screen.xdotool("key", "Escape", "Escape")
