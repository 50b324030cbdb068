"""The pixels that the preview puts on the screen, against those that OK leaves in the layer."""

import numpy as np
import pytest

import oracle
import pictures
from gui import locate, swap_red_and_blue, wait_to_see
from harness import PRECISIONS, Layer, wait_until
from marks import needs_display
from pictures import to_unit
from reading import ReadableGimp

pytestmark = needs_display

BLUR = "convolve kernel='1 2 3 4 5; 0 0 9 0 0; 1 0 0 0 1' border=wrap"


@pytest.fixture(scope="module")
def gui(tmp_path_factory):
    with ReadableGimp(tmp_path_factory.mktemp("preview")) as running:
        yield running
        assert not running.criticals() and "GIMP-Error" not in running.log()


def noise(height=70, width=150, channels=4, dtype="uint8"):
    return pictures.noise(height, width, channels, dtype, seed=7)


def as_shown(pixels, linear=False):
    """RGB or RGBA in sRGB, on a 0..255 scale."""
    values = np.clip(to_unit(pixels), 0, 1)
    if values.shape[2] < 3:
        values = values[..., [0, 0, 0, 1][: values.shape[2] + 2]]
    if linear:
        values[..., :3] = oracle.encode(values[..., :3])
    return values * 255


@pytest.fixture
def preview(gui):
    """Opens the Recipe dialog on a layer, without the split."""
    dialogs = []

    def open_dialog(layer, recipe):
        gui.show(layer)
        dialogs.append(gui.open_from_menu(layer, "Recipe"))
        return dialogs[-1].keys("alt+w", "alt+t", "ctrl+a").type(recipe)

    yield open_dialog
    for dialog in dialogs:
        if dialog.is_open():
            dialog.focus().close_with("Escape")


def check_preview(preview, layer, recipe, linear=False, part=np.s_[:]):
    """The preview must show what a script gets, and OK must give the same."""
    gui, before = layer.gimp, layer.get()
    after = layer.apply(recipe).get()
    layer.put(before)
    assert np.abs(as_shown(after) - as_shown(before))[part].max() > 8
    dialog = preview(layer, recipe)
    wait_to_see(dialog, as_shown(after, linear)[part])
    dialog.close_with("alt+o")
    gui.wait_for_plug_in()
    assert np.array_equal(layer.get(), after)


def select_softly(layer):
    layer.gimp.call("gimp-image-select-ellipse", layer.image, 2, 30, -10, 110, 70)
    layer.gimp.call("gimp-selection-feather", layer.image, 30)


@pytest.mark.parametrize("linear", [False, True], ids=["perceptual", "linear"])
@pytest.mark.parametrize("dtype", PRECISIONS)
def test_every_precision_under_a_feathered_selection(gui, preview, dtype, linear):
    layer = gui.new_layer(noise(dtype=dtype), linear)
    select_softly(layer)
    check_preview(preview, layer, BLUR, linear)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_every_layout_up_to_the_edges(gui, preview, channels):
    check_preview(preview, gui.new_layer(noise(channels=channels, dtype="uint16")), BLUR)


def test_an_offset_layer_under_a_selection(gui, preview):
    layer = gui.new_layer(noise())
    gui.call("gimp-layer-set-offsets", layer.id, -10, 25)
    select_softly(layer)
    check_preview(preview, layer, BLUR)


def test_locked_alpha_and_an_inactive_component(gui, preview):
    layer = gui.new_layer(noise())
    gui.call("gimp-layer-set-lock-alpha", layer.id, 1)
    gui.call("gimp-image-set-component-active", layer.image, 1, 0)
    select_softly(layer)
    check_preview(preview, layer, BLUR)


def test_a_layer_mask(gui, preview):
    layer = gui.new_layer(noise(dtype="uint16"))
    mask = Layer(gui, layer.image, gui.call("gimp-layer-create-mask", layer.id, 0))
    gui.call("gimp-layer-add-mask", layer.id, mask.id)
    mask.put(noise(channels=1, dtype="uint16"))
    linear = mask.is_linear()
    check_preview(preview, mask, BLUR, linear)


def test_it_is_shown_through_the_images_profile(gui, preview, tmp_path):
    layer = gui.new_layer(noise(channels=3) // 2 + 100)
    swap_red_and_blue(layer, tmp_path)
    wait_to_see(preview(layer, BLUR), gui.filter(layer.get(), BLUR)[..., ::-1])


@pytest.fixture
def large(gui):
    """Darker in the middle, so that the part in view has a histogram of its own."""
    y, x = np.ogrid[-1:1:900j, -1:1:1200j]
    shade = 0.2 + 0.8 * np.maximum(abs(x), abs(y))
    return gui.new_layer((noise(900, 1200, 3) * shade[..., None]).astype(np.uint8))


def test_a_whole_image_filter_measures_beyond_the_view(preview, large):
    check_preview(preview, large, f"{BLUR} equalize", part=np.s_[280:620, 400:800])


def test_every_part_of_a_large_image_is_in_reach(gui, preview, large):
    after = gui.filter(large.get(), BLUR)
    dialog = preview(large, BLUR)
    x, y = wait_to_see(dialog, after[400:500, 550:650])
    dialog.drag((x, y), (x - 70, y + 40))
    wait_until(lambda: locate(dialog.pixels(), after[400:500, 550:650]) == (x - 70, y + 40))

    dialog.keys(*["Left", "Up"] * 20)
    wait_to_see(dialog, after[:300, :400])
    dialog.keys("minus", "minus")
    wait_to_see(dialog, after.reshape(225, 4, 300, 4, 3).mean(axis=(1, 3)))
    dialog.keys("1", *["Right", "Down"] * 20)
    wait_to_see(dialog, after[-300:, -400:])
    dialog.keys("plus", *["Right", "Down"] * 10)
    wait_to_see(dialog, after[-100:, -100:].repeat(2, 0).repeat(2, 1))


def test_the_navigator_goes_straight_to_a_corner(gui, preview, large):
    after = gui.filter(large.get(), BLUR)
    dialog = preview(large, BLUR)
    wait_to_see(dialog, after[400:500, 550:650])
    dialog.click(100, 100).keys(*["Right", "Down"] * 20)
    x, y = wait_to_see(dialog, after[-300:, -400:])
    dialog.drag((x + 408, y + 308), (0, 0))  # from between the ends of the scroll bars
    wait_to_see(dialog, after[:300, :400])


def test_the_divider_is_dragged_and_the_preview_switched_off(gui, preview):
    before = noise(height=200, width=300, channels=3)
    after = gui.filter(before, BLUR)
    dialog = preview(gui.new_layer(before), BLUR)
    x, y = wait_to_see(dialog, after)
    dialog.keys("alt+w")
    wait_to_see(dialog, before[:, :135])
    wait_to_see(dialog, after[:, 165:])
    dialog.drag((x + 150, y + 20), (x + 250, y + 20))
    wait_to_see(dialog, before[:, :235])
    wait_to_see(dialog, after[:, 265:])
    wait_to_see(dialog.keys("alt+p"), before)


def test_it_follows_a_layer_that_changes_size(gui, preview):
    layer = gui.new_layer(noise(channels=3))
    dialog = preview(layer, BLUR)
    wait_to_see(dialog, gui.filter(layer.get(), BLUR))
    gui.call("gimp-layer-resize", layer.id, 60, 40, -5, -5)
    wait_to_see(dialog, gui.filter(layer.get(), BLUR))


def test_the_last_request_wins_over_slow_ones_before_it(gui, preview, large):
    slow = "convolve kernel=box " * 60
    dialog = preview(large, slow).click(100, 100).keys("minus", "minus", "alt+t", "ctrl+a")
    dialog.type("desaturate mode=value")
    value = large.get().max(axis=2, keepdims=True).repeat(3, axis=2)
    wait_to_see(dialog, value.reshape(225, 4, 300, 4, 3).mean(axis=(1, 3)))
