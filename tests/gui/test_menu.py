"""Every entry of Filters > CUDA, used with the mouse and the keyboard as a person uses it.

The cases come from the filter table, so a new filter joins them by itself."""

import functools
import re

import numpy as np
import pytest
from PIL import Image

import oracle
from accuracy import assert_agrees, assert_close, stated_bound
from backends import hold_to
from desk import Desk
from driver import Engine
from gui import wait_to_see
from harness import GIMP3, Layer, wait_until
from marks import gimp3_only, needs_display
from menu import SUBMENUS, entries
from pictures import from_unit, photo, to_unit
from samples import sample

pytestmark = needs_display

NOISE = np.random.default_rng(1).normal(0, 0.03, (48, 64, 3))
PIXELS = from_unit(np.clip(to_unit(photo(148, 214))[100:, 150:, :3] + NOISE, 0, 1), "uint8")
# An operation renders whole blocks from a margin of 64 pixels on the CPU, and of 1024 on a card.
WIDE, WIDEST = 71, 400
# Without these, a filter would leave the picture as it is.
GIVEN = {
    "convolve": ("kernel", "0 0 1"),
    "color-matrix": ("matrix", "0 0 1; 0 1 0; 0 0 1"),
    "lut": ("file", "warm.cube"),
    "match-histogram": ("file", "reference.png"),
}


def given_words(entry):
    key, text = GIVEN.get(entry.name, (None, None))
    return f"{key}='{sample(text) if key == 'file' else text}'" if key else ""


def type_given(desk, entry, dialog):
    key, text = GIVEN.get(entry.name, (None, None))
    if key == "file":
        dialog.type(str(sample(text)))
    elif key == "matrix" and not entry.is_operation:
        dialog.type("\t\t".join(row.strip().replace(" ", "\t") for row in text.split(";")))
    elif key:
        desk.set_text(entry, dialog if entry.is_operation else dialog.keys("alt+x"), text)


def usual_change(number):
    """A value near the default. An odd number stays odd."""
    return number.default / 2 if number.default == number.max else number.default + 2


def list_cases():
    for entry in filter(lambda entry: entry.is_filter, entries().values()):
        first = entry.numbers[0]
        lengths = [n for n in entry.numbers if n.in_pixels and n.max >= WIDE]
        cases = [(first, usual_change(first), backend) for backend in ("cpu", "cuda")]
        cases += [(n, WIDE, backend) for n in lengths[:1] for backend in ("cpu", "standin", "cuda")]
        if entry.name in ("denoise-photo", "deconvolve"):  # their margins are always wide
            cases.append((first, usual_change(first), "standin"))
        if entry.name == "gaussian-blur":
            cases += [(first, WIDEST, backend) for backend in ("standin", "cuda")]
        for number, value, backend in cases:
            name = f"{backend}-{entry.name}-{number.name}={value:g}"
            yield pytest.param(backend, entry, number, value, id=name)


@pytest.fixture(scope="module")
def desks(tmp_path_factory):
    """Gives the GIMP for a back end. One that a test has not handed back clean is replaced."""
    idle = {}

    def take(backend):
        options = hold_to(backend)
        return idle.pop(backend, None) or Desk(tmp_path_factory.mktemp("desk"), **options)

    yield take, idle
    for desk in idle.values():
        desk.__exit__()


@pytest.fixture
def desk(desks, backend_name):
    take, idle = desks
    running = take(backend_name)
    running.is_clean = False
    yield running
    if running.is_clean:
        idle[backend_name] = running
    else:
        Image.fromarray(running.screen.pixels()).save(running.folder / "failure.png")
        running.__exit__()


def hand_back(desk, *displays):
    assert not desk.criticals() and not re.search(r"GIMP-Error|Message|crashed", desk.log())
    for display in displays:
        desk.call("gimp-display-delete", display)
    desk.is_clean = True


@functools.cache
def expect(recipe):
    """The oracle measures no noise, so there the engine answers, which tests/engine judges."""
    if not recipe.startswith("denoise"):
        return oracle.apply(PIXELS, recipe)
    with Engine({"GIMP_CUDA_BACKEND": "cpu"}) as engine:
        return to_unit(engine.filter(PIXELS, recipe))


def assert_result(pixels, recipe):
    """The engine's answer is rounded already."""
    compare = assert_agrees if recipe.startswith("denoise") else assert_close
    compare(pixels, expect(recipe), stated_bound(recipe))


def see(window, wanted):
    wait_to_see(window, np.clip(wanted, 0, 1) * 255)


def see_undo_and_repeat(desk, layer, wanted):
    window = desk.image_window(layer)
    see(window, wanted)
    see(window.keys("ctrl+z"), to_unit(PIXELS))
    see(window.keys("ctrl+f"), wanted)
    desk.wait_for_plug_in()


@pytest.mark.parametrize(
    "backend_name, entry, number, value", sorted(list_cases(), key=lambda case: case.id)
)
def test_a_filter(desk, tmp_path, backend_name, entry, number, value):
    words = given_words(entry)
    recipe = f"{entry.name} {words} {number.name}={value:g}"
    wanted, layer = expect(recipe), desk.new_layer(PIXELS)
    assert np.abs(wanted - to_unit(PIXELS)).max() > 4 / 255, "it needs an entry in GIVEN"
    display = desk.show(layer)

    dialog = desk.choose(layer, entry)
    if entry.is_operation:
        desk.move_aside(dialog)
    else:
        dialog.keys("alt+w", "alt+h")
        desk.screen.window(f"Help: {entry.title}").close_with("Escape")
        dialog.focus().keys("alt+r").settle()  # an earlier case has left its values
    type_given(desk, entry, dialog)
    desk.set_number(entry, dialog, number, value)
    see(desk.screen if entry.is_operation else dialog, wanted)
    assert not desk.errors_in(entry, dialog)
    desk.press(entry, dialog, "OK")

    see_undo_and_repeat(desk, layer, wanted)
    if not entry.is_operation:
        assert_result(layer.get(), recipe)
        return hand_back(desk, display)

    # GIMP 3.0's Repeat merges the filter, so it is undone and shown again to get a live one.
    see(desk.image_window(layer).keys("ctrl+z"), to_unit(PIXELS))
    desk.image_window(layer).keys("ctrl+shift+f")
    dialog = desk.move_aside(desk.screen.window(entry.window))
    type_given(desk, entry, dialog)
    desk.set_number(entry, dialog, number, value)
    desk.press(entry, dialog, "OK")
    see(desk.image_window(layer), wanted)

    # That now gets another value, which for a wide one is a narrow one.
    value = usual_change(number) if value >= WIDE else (value + number.default) / 2
    value += number.name == "patch"  # which is odd
    recipe = f"{entry.name} {words} {number.name}={value:g}"
    wanted = expect(recipe)
    dialog = desk.edit_live_filter(layer, entry)
    desk.set_number(entry, dialog, number, value)
    assert not desk.errors_in(entry, dialog)
    desk.press(entry, dialog, "OK")
    see(desk.image_window(layer), wanted)

    if backend_name == "standin":  # a file does not know what will render it
        return hand_back(desk, display)
    reopened = desk.save_and_reopen(layer, tmp_path / "live.xcf")
    see(desk.image_window(reopened), wanted)
    assert np.array_equal(reopened.get(), PIXELS)
    assert_result(desk.export(reopened, tmp_path / "live.png"), recipe)
    desk.image_window(reopened).keys("ctrl+w")
    wait_until(lambda: not desk.call("gimp-image-id-is-valid", reopened.image))
    hand_back(desk, display)


on_the_cpu = pytest.mark.parametrize("backend_name", ["cpu"])
with_a_card_too = pytest.mark.parametrize("backend_name", ["cpu", "cuda"])


@on_the_cpu
def test_the_menu_has_these_entries_and_no_others(desk):
    display = desk.show(desk.new_layer(PIXELS))
    assert [label.text for label in desk.open_menu("Filters", "CUDA")] == SUBMENUS
    for submenu in SUBMENUS:
        desk.close_menus()
        shown = sorted(label.text for label in desk.open_menu("Filters", "CUDA", submenu))
        assert shown == sorted(e.path[-1] for e in entries().values() if e.submenu == submenu)
    desk.close_menus()
    hand_back(desk, display)


@with_a_card_too
def test_recipe(desk):
    entry, layer = entries()["Recipe"], desk.new_layer(PIXELS)
    recipe = f"median radius=1 gaussian-blur sigma={WIDE} opacity=0.5"
    display = desk.show(layer)
    dialog = desk.choose(layer, entry).keys("alt+w", "alt+t").type(recipe)
    see(dialog, expect(recipe))
    assert not desk.errors_in(entry, dialog)
    desk.press(entry, dialog, "OK")
    see_undo_and_repeat(desk, layer, expect(recipe))
    assert_result(layer.get(), recipe)
    hand_back(desk, display)


@with_a_card_too
def test_upscale(desk, engines):
    entry, layer = entries()["Upscale"], desk.new_layer(PIXELS)
    listing = "gimp-get-images" if GIMP3 else "gimp-image-list"
    display, known = desk.show(layer), set(desk.call(listing)[1])
    dialog = desk.choose(layer, entry).keys("alt+w")
    for scale in (4, 1.5, 3):
        wanted = to_unit(engines("cpu", 0).filter(PIXELS, f"upscale scale={scale}"))
        desk.set_number(entry, dialog, entry.numbers[0], scale)
        size = f"{64 * scale:g} x {48 * scale:g} pixels"
        desk.expect(f"OK makes a new image of {size}, from all layers.")
        see(dialog, wanted)
    desk.press(entry, dialog, "OK")
    [image] = set(desk.call(listing)[1]) - known
    result = Layer(desk, image, desk.call("gimp-image-get-layers", image)[1][0])
    assert_agrees(result.get(), wanted)
    assert np.array_equal(layer.get(), PIXELS)
    see(desk.image_window(result), wanted)
    desk.call("gimp-image-clean-all", image)
    desk.image_window(result).keys("ctrl+w")
    wait_until(lambda: image not in desk.call(listing)[1])
    hand_back(desk, display)


@with_a_card_too
def test_histogram(desk):
    entry, layer = entries()["Histogram"], desk.new_layer(PIXELS)
    display = desk.show(layer)
    dialog = desk.choose(layer, entry)
    desk.expect(f"{oracle.histogram(PIXELS, 256)[1][0, 1]:.4f}")
    desk.press(entry, dialog, "Close")
    hand_back(desk, display)


@with_a_card_too
def test_gpu_status(desk):
    entry, layer, device = entries()["GPU Status"], desk.new_layer(PIXELS), desk.info()["device"]
    display = desk.show(layer)
    dialog = desk.choose(layer, entry)
    wait_until(lambda: any(device in text for text in desk.texts()))
    desk.press(entry, dialog, "Cancel")
    hand_back(desk, display)


@with_a_card_too
def test_batch(desk, tmp_path):
    entry, layer = entries()["Batch"], desk.new_layer(PIXELS)
    Image.fromarray(PIXELS).save(tmp_path / "a.png")
    display = desk.show(layer)
    dialog = desk.choose(layer, entry)
    for key, text in (("i", tmp_path), ("e", tmp_path / "out"), ("t", "median")):
        dialog.keys(f"alt+{key}", "ctrl+a").type(str(text))
    dialog.settle().keys("alt+r")
    desk.expect("1 done, 0 skipped, 0 failed")
    desk.press(entry, dialog, "Close")
    assert_close(np.asarray(Image.open(tmp_path / "out/a.png")), expect("median"))
    hand_back(desk, display)


@gimp3_only
@on_the_cpu
def test_an_operations_dialog_shows_an_error_only_while_there_is_one(desk):
    entry, layer = entries()["Non-local Means"], desk.new_layer(PIXELS)
    display = desk.show(layer)
    dialog = desk.choose(layer, entry)
    desk.set_number(entry, dialog, entry.numbers[0], 4)
    wait_until(lambda: any("odd" in widget.text for widget in desk.widgets_in(entry, dialog)))
    assert desk.errors_in(entry, dialog)
    see(desk.screen, to_unit(PIXELS))
    desk.set_number(entry, dialog, entry.numbers[0], 3)
    wait_until(lambda: not desk.errors_in(entry, dialog))
    desk.press(entry, dialog, "Cancel")
    hand_back(desk, display)
