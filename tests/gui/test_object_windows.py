"""Select Object, Remove Object and Blur Background, with the mouse."""

import threading

import numpy as np
import pytest

from backends import hold_to
from desk import Desk
from filling import box_hole, save_mask
from gui import swap_red_and_blue, wait_to_see
from harness import wait_until
from marks import needs_display
from menu import entries
from objects import MODEL_NAME, case, hub, model, overlap
from pictures import photo, to_unit

pytestmark = needs_display

SELECT = entries()["Select Object"]
VEIL, VEIL_STRENGTH = np.array([0.1, 0.15, 0.55]) * 255, 0.7


@pytest.fixture(params=["cpu", "cuda"])
def desk(request, tmp_path):
    model()
    with Desk(tmp_path, **hold_to(request.param)) as running:
        yield running
        assert not running.criticals() and "crashed" not in running.log()


class Picture:
    """Select Object's picture, addressed in the pixels of the photograph that it shows."""

    def __init__(self, desk, dialog, pixels):
        area = desk.find_in(SELECT, dialog, lambda w: w.type == "GtkDrawingArea")
        left, top = dialog.geometry()[:2]
        height, width = pixels.shape[:2]
        self.dialog, self.pixels = dialog, pixels
        self.scale = min(area.width / width, area.height / height)
        self.x = area.x - left + (area.width - width * self.scale) // 2
        self.y = area.y - top + (area.height - height * self.scale) // 2

    def at(self, x, y):
        return round(self.x + x * self.scale), round(self.y + y * self.scale)

    def is_veiled(self, x, y):
        own, (column, row) = self.pixels[y, x].astype(float), self.at(x, y)
        seen = self.dialog.pixels()[row, column]
        return np.abs(seen - (own + (VEIL - own) * VEIL_STRENGTH)).sum() < np.abs(seen - own).sum()

    def wait_for(self, clear, veiled):
        wait_until(lambda: not self.is_veiled(*clear) and self.is_veiled(*veiled))


def is_selected(layer):
    return layer.selection()[..., 0] > 127


def test_clicks_become_a_selection_in_one_undo_step(desk):
    pixels, _, wanted = case("suit")
    suit, face, wall = (60, 300), (225, 85), (320, 60)
    layer = desk.new_layer(pixels)
    desk.show(layer)
    dialog = desk.choose(layer, SELECT)
    desk.expect("Reading 1 of 3")
    picture = Picture(desk, dialog, pixels)
    assert desk.errors_in(SELECT, dialog)  # OK is greyed out
    dialog.drag(picture.at(15, 10), picture.at(370, 510))
    picture.wait_for(face, wall)
    dialog.keys("alt+n")
    desk.expect("Reading 2 of 3")
    dialog.keys("alt+u")
    wait_until(lambda: not picture.is_veiled(*wall))
    dialog.click(*picture.at(100, 330)).click(*picture.at(290, 300))
    dialog.click(*picture.at(450, 60)).keys("ctrl+z").click(*picture.at(225, 110), button=3)
    picture.wait_for(suit, face)
    desk.press(SELECT, dialog, "OK")
    assert overlap(is_selected(layer), wanted) > 0.95
    desk.image_window(layer).keys("ctrl+z")
    wait_until(lambda: not is_selected(layer).any())
    assert not len(desk.call("gimp-image-get-channels", layer.image)[1])


def test_the_picture_is_shown_through_its_profile(desk, tmp_path):
    pixels = np.full((60, 80, 3), (200, 120, 40), "uint8")
    layer = desk.new_layer(pixels)
    swap_red_and_blue(layer, tmp_path)
    desk.show(layer)
    dialog = desk.choose(layer, SELECT)
    desk.expect("Reading 1 of 3")
    x, y = Picture(desk, dialog, pixels).at(40, 30)
    wait_until(lambda: np.abs(dialog.pixels()[y, x].astype(int) - (40, 120, 200)).max() <= 1)


def open_with_selection(desk, pixels, *rectangle):
    layer = desk.new_layer(pixels)
    desk.show(layer)
    desk.call("gimp-image-select-rectangle", layer.image, 2, *rectangle)
    dialog = desk.choose(layer, SELECT)
    desk.expect("Reading 1 of 3")
    return layer, dialog


def test_a_rough_selection_becomes_a_layer_mask(desk):
    pixels, _, wanted = case("person")
    layer, dialog = open_with_selection(desk, pixels, 15, 10, 355, 500)
    Picture(desk, dialog, pixels).wait_for((225, 85), (320, 60))
    dialog.keys("alt+w", "End")
    desk.press(SELECT, dialog, "OK")
    layer.id = desk.call("gimp-layer-get-mask", layer.id)
    assert overlap(layer.get()[..., 0] > 127, wanted) > 0.98


def test_a_click_beside_an_old_selection_starts_anew(desk):
    pixels, _, _ = case("person")
    _, dialog = open_with_selection(desk, pixels, 350, 0, 120, 290)
    picture = Picture(desk, dialog, pixels)
    picture.wait_for((415, 200), (100, 330))
    dialog.click(*picture.at(100, 330))
    picture.wait_for((100, 330), (415, 200))


def test_the_preview_opens_with_all_of_a_large_subject(desk):
    layer = desk.new_layer(photo(700, 800))
    desk.show(layer)
    desk.call("gimp-image-select-rectangle", layer.image, 2, 50, 50, 700, 600)
    desk.choose(layer, entries()["Blur Background"])
    wait_until(lambda: {"50%", "25%"} & set(desk.texts()))


def test_the_first_use_asks_before_it_fetches(tmp_path):
    asked, go_on = [], threading.Event()

    def answer(request):
        asked.append(request.path)
        if len(asked) == 1:
            return request.send_error(503)
        data = model().read_bytes()
        request.start(len(data))
        request.wfile.write(data[: 10**7])
        go_on.wait(300)
        request.wfile.write(data[10**7 :])

    def press(label):
        desk.click(desk.find("gimp-cuda", lambda w: w.text == label and w.sensitive))

    def open_question():
        desk.choose_path(layer, SELECT.path)
        return desk.screen.window("Download a Model")

    folder, home = tmp_path / "models", tmp_path / "gimp"
    home.mkdir()
    with hub(answer) as address:
        env = {"GIMP_CUDA_MODELS": folder, "HF_ENDPOINT": address, "no_proxy": "127.0.0.1"}
        with Desk(home, env | {"GIMP_CUDA_BACKEND": "cpu"}) as desk:
            layer = desk.new_layer(photo(64, 64))
            desk.show(layer)
            open_question()
            wait_until(lambda: any("156 MB" in t and "Apache-2.0" in t for t in desk.texts()))
            assert not asked
            press("Download")
            wait_until(lambda: any("503" in text for text in desk.texts()))
            press("Download")
            wait_until(lambda: len(asked) == 2)
            press("Cancel")
            desk.wait_for_plug_in()
            assert not desk.processes("gimp-cuda-fetch") and not list(folder.iterdir())

            go_on.set()
            open_question()
            press("Download")
            desk.screen.window(SELECT.title).close_with("Escape")
            desk.wait_for_plug_in()
            assert [path.name for path in folder.iterdir()] == [MODEL_NAME]
            assert not desk.criticals() and not is_selected(layer).any()


@pytest.mark.parametrize(
    "title, recipe, keys",
    [
        ("Remove Object", "remove-object seed=1 mask", ["alt+t"]),
        ("Blur Background", "blur-background subject", []),
    ],
)
def test_a_filter_of_the_selection(desk, engines, tmp_path, title, recipe, keys):
    pixels, entry = photo(148, 214)[70:, 120:], entries()[title]
    mask = save_mask(tmp_path / "mask.png", box_hole(pixels.shape, 40, 30, 20, 16))
    wanted = engines("cpu", 0).filter(pixels, f"{recipe}={mask}")
    layer = desk.new_layer(pixels)
    desk.show(layer)
    dialog = desk.choose(layer, entry).keys("alt+w")
    wait_until(lambda: any("nothing is selected" in text for text in desk.texts()))
    assert desk.errors_in(entry, dialog)

    desk.image_window(layer)
    desk.call("gimp-image-select-rectangle", layer.image, 2, 40, 30, 20, 16)
    dialog.focus()
    for key in keys:
        dialog.keys(key)
    wait_to_see(dialog, wanted)
    desk.press(entry, dialog, "OK")
    assert np.abs(to_unit(layer.get()) - to_unit(wanted)).max() < 1.5 / 255
    desk.image_window(layer).keys("ctrl+z")
    wait_until(lambda: np.array_equal(layer.get(), pixels))
    assert is_selected(layer).sum() == 20 * 16
