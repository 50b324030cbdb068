"""The Histogram window, in real GIMP on a virtual screen."""

import json

import numpy as np
import pytest
from PIL import Image

from harness import CANCEL, WITH_LAST_VALS, PdbError, wait_until
from marks import needs_display

pytestmark = needs_display

# Red has a quarter of its pixels at each of four levels; green and blue are flat.
PIXELS = np.tile(
    np.array([[[0, 20, 30], [102, 20, 30], [153, 20, 30], [255, 20, 30]]], np.uint8), (10, 5, 1)
)


@pytest.fixture
def gui(windows):
    return windows


def open_histogram(gui, layer):
    return gui.open("Histogram", "plug-in-cuda-histogram", layer.image, layer.id, 0)


def expect_rows(gui, rows):
    """Waits for the cells beside each label. A GtkTable lists its children last to first."""

    def shown(texts, label, cells):
        return label in texts and texts[texts.index(label) + 1 :][: len(cells)] == cells

    wait_until(
        lambda: all(
            shown(gui.texts()[::-1], f"{label}:", cells.split("|")) for label, cells in rows.items()
        )
    )


def is_red_bar(pixels):
    return np.abs(pixels - np.array([227, 56, 54])).max(2) <= 2


def save_as(gui, path):
    gui.screen.window("Export Histogram").keys("ctrl+a").type(str(path))
    gui.expect(str(path))
    gui.screen.xdotool("key", "Return")


def test_the_histogram_opens_from_the_menu_and_changes_nothing(gui):
    layer = gui.new_layer(PIXELS)
    display = gui.show(layer)
    gui.call("gimp-image-clean-all", layer.image)
    window = gui.open_from_menu(layer, "Histogram")
    value = PIXELS.max(2) / 255
    expect_rows(
        gui,
        {
            "Mean": f"{value.mean():.4f}",
            "Std dev": f"{value.std():.4f}",
            "Pixels": "200",
            "Clipped low": "0",
            "Clipped high": "50",
        },
    )
    window.close_with("Escape")
    assert not gui.call("gimp-image-is-dirty", layer.image)
    gui.call("gimp-display-delete", display)


def test_a_dragged_range_has_its_own_statistics(gui):
    window = open_histogram(gui, gui.new_layer(PIXELS))
    width = window.geometry()[2]
    window.keys("alt+n", "End")
    expect_rows(gui, {"Count": "200|200|200", "Clipped low": "50|0|0"})
    window.drag((width * 3 // 4, 150), (width // 4, 150))
    expect_rows(
        gui,
        {
            "Count": "100|0|0",
            "Percentile": "50.0|0.0|0.0",
            "Mean": "0.5000",
            "Std dev": "0.1000",
            "Pixels": "200|200|200",
        },
    )
    window.keys("alt+f").type("103\t")
    expect_rows(gui, {"Count": "50|0|0", "Median": "0.6000"})
    window.keys("alt+i", "Home")  # two bins, which the range widens to fill
    expect_rows(gui, {"Count": "200|200|200"})
    window.click(width // 4, 150)
    expect_rows(gui, {"Count": "100|200|200", "Mean": "0.2000"})
    window.keys("alt+r")
    gui.expect("Value", "0", "255")
    assert gui.finish(window)[0] == 6 * 256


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
    gui.finish(window)


def test_float_values_out_of_range_are_counted(gui):
    pixels = np.array([-1, 0, 0.5, 0.75, 1, 2, 3, np.nan], np.float32).reshape(1, -1, 1)
    window = open_histogram(gui, gui.new_layer(pixels))
    expect_rows(
        gui,
        {
            "Pixels": "7",
            "Clipped low": "2",
            "Clipped high": "3",
            "Below": "1",
            "Above": "2",
            "Not a number": "1",
        },
    )
    window.keys("alt+f").type("192\t192\t")
    expect_rows(gui, {"Count": "1", "Mean": "0.7500"})
    gui.finish(window)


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
    gui.dismiss("Could Not Refresh the Histogram", "")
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
    counts, stats = layer_results = gui.finish(window)[1::2]
    for shown, direct in zip(layer_results, layer.histogram(128)):
        assert shown == pytest.approx(direct.ravel(), rel=1e-12)
    again = gui.call("plug-in-cuda-histogram", WITH_LAST_VALS, layer.image, layer.id, 0)
    assert again[1] == pytest.approx(counts) and again[3] == pytest.approx(stats)


def test_the_window_exports_after_mistakes(gui, tmp_path):
    window = open_histogram(gui, gui.new_layer(PIXELS))
    window.keys("alt+n", "Down", "alt+i", "Home", "alt+e")
    save_as(gui, tmp_path / "h.txt")
    gui.dismiss("Unknown File Type", "must end in .csv")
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
    gui.finish(window)


def test_the_export_procedure_asks_for_a_file_and_remembers_it(gui, tmp_path):
    layer, path = gui.new_layer(PIXELS), tmp_path / "h.json"
    call = ("plug-in-cuda-histogram-export", layer.image, layer.id, 0, "")
    with pytest.raises(PdbError) as caught:
        gui.finish(gui.open("Export Histogram", *call), "Escape")
    assert caught.value.status == CANCEL
    gui.open("Export Histogram", *call).keys("alt+i", "Home", "alt+n")
    save_as(gui, path)
    gui.receive()
    first = path.read_text()
    assert json.loads(first)["bins"] == 2
    path.unlink()
    gui.call(call[0], WITH_LAST_VALS, *call[1:])
    assert path.read_text() == first


def test_twelve_bit_data_in_its_own_numbers_and_zoomed(gui):
    counts = np.tile(np.array([[[200], [1000], [1100], [4000]]], np.uint16), (10, 5, 1))
    window = open_histogram(gui, gui.new_layer(counts))
    window.keys("alt+v", "End")
    expect_rows(gui, {"Minimum": "200.00", "Maximum": "4000.00", "Mean": "1575.00"})
    width = window.geometry()[2]
    window.drag((width // 8, 150), (width // 2, 150))
    expect_rows(gui, {"Count": "100", "Minimum": "1000.00"})
    window.keys("alt+z")
    expect_rows(gui, {"Below": "50", "Above": "50"})
    assert any(gui.finish(window)[1][:256])
