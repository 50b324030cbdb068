"""The Batch window, in real GIMP on a virtual screen."""

import os
import subprocess

import numpy as np
import pytest
from PIL import Image

from batching import INVERT, noise, read, write
from gui import wait_to_see
from harness import BUILD, PdbError, processes_with, wait_until
from marks import needs_display

pytestmark = needs_display

# Minutes on the CPU, for a picture that is written in a moment.
SLOW = "deconvolve iterations=100 " * 8


@pytest.fixture
def gui(windows):
    return windows


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "Bob's $photos"
    (folder / "below").mkdir(parents=True)
    return folder


def open_batch(gui):
    return gui.open("Batch", "plug-in-cuda-batch-window")


def fill(window, key, text):
    return window.keys(key, "ctrl+a", "BackSpace").type(str(text))


def set_up(gui, source, target, recipe=INVERT):
    window = open_batch(gui)
    for key, text in (("alt+i", source), ("alt+e", target), ("alt+t", recipe)):
        fill(window, key, text)
    return window


def line_with(gui, words):
    def find():
        return [line for text in gui.texts() for line in text.split("\n") if words in line]

    return wait_until(find)[0]


def files(folder):
    return sorted(str(p.relative_to(folder)) for p in folder.rglob("*") if p.is_file())


def test_a_job_reports_its_notes_and_failures_and_its_command_does_the_same(gui, photos, tmp_path):
    pixels = write(photos / "below/a.png", noise())
    write(photos / "clear.png", noise(channels=4))
    (photos / "cut.png").write_bytes((photos / "clear.png").read_bytes()[:200])
    out = tmp_path / "new.jpg"
    window = set_up(gui, photos, out, f"{INVERT}\nconvolve kernel='0 1 0'")
    fill(window, "alt+n", "{stem} {width}").keys("alt+b", "alt+o", "Down")
    fill(window, "alt+q", 100).keys("alt+r")
    gui.expect("2 done, 0 skipped, 1 failed")
    assert line_with(gui, "laid on white").startswith("clear.png: ")
    assert line_with(gui, "cut.png").startswith("cut.png failed: ")
    made = {name: (out / name).read_bytes() for name in files(out)}
    assert list(made) == ["below/a 32.jpg", "clear 32.jpg"]
    assert np.abs(read(out / "below/a 32.jpg").astype(int) - (255 - pixels)).mean() < 2

    window.keys("alt+l")
    command = line_with(gui, "gimp-cuda-batch ")
    out.rename(tmp_path / "first")
    path = {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    assert subprocess.run(command, shell=True, env=gui.env | path).returncode == 1
    assert {name: (out / name).read_bytes() for name in files(out)} == made

    # What a paste gets is that command.
    window.keys("alt+t", "ctrl+a", "ctrl+v")
    gui.expect(command)
    gui.finish(window)


def test_nothing_is_replaced_unasked(gui, photos):
    pixels = write(photos / "a.png", noise())
    window = set_up(gui, photos, photos).keys("alt+r")
    gui.expect("0 done, 1 skipped, 0 failed")
    window.keys("alt+x", "Down", "alt+r")
    question = gui.screen.window("Replace")
    line_with(gui, "Replace the original images (1)?")
    question.close_with("Escape")
    gui.expect("Nothing was done")
    assert np.array_equal(read(photos / "a.png"), pixels)
    window.focus().keys("alt+r")
    gui.screen.window("Replace").close_with("alt+r")
    gui.expect("1 done, 0 skipped, 0 failed")
    assert np.array_equal(read(photos / "a.png"), 255 - pixels)
    gui.finish(window)


def test_stopping_or_closing_leaves_no_process_and_no_partial_file(gui, photos, tmp_path):
    def servers():
        return [n for n in processes_with(f"HOME={gui.env['HOME']}").values() if "direc" in n]

    # The batch has a worker beside it, and a card would be done before it is stopped.
    gui.settings(backend="cpu")
    write(photos / "a.jpg", noise(2000, 3000))
    window = set_up(gui, photos, tmp_path / "out", SLOW).keys("alt+r")
    wait_until(servers)
    gui.expect("0 of 1", "Stop")
    window.keys("alt+p")
    gui.expect("0 done, 0 skipped, 0 failed, 1 not reached")
    wait_until(lambda: not servers())

    window.keys("alt+r")
    wait_until(servers)
    window.keys("Escape")
    gui.screen.window("Stop").close_with("Escape")
    assert servers() and window.is_open()
    window.focus().keys("alt+c")
    gui.screen.window("Stop").close_with("alt+s")
    gui.receive()
    wait_until(lambda: not servers())
    assert files(tmp_path / "out") == []


def test_it_says_what_is_missing_and_remembers_what_was_chosen(gui, batch, photos, tmp_path):
    pixels = write(batch / "a.png", noise())
    batch.run("--format", "xcf", "-o", photos, "a.png")
    window = fill(open_batch(gui), "alt+t", "")
    gui.expect("Choose the folder that holds the images.", "Automatic")
    fill(window, "alt+i", photos / "misspelt")
    line_with(gui, "There is no such folder")
    fill(fill(window, "alt+i", photos), "alt+e", "relative")
    line_with(gui, "Choose a folder for the results")
    fill(window, "alt+e", tmp_path / "out;é")
    line_with(gui, "Add a step to the recipe")
    fill(window, "alt+n", "../{stem}")
    line_with(gui, "not a name inside the output folder")
    fill(fill(window, "alt+n", "{stem}-2"), "alt+t", INVERT).keys("alt+o", "End")
    gui.finish(window)

    window = open_batch(gui)
    gui.expect(str(photos), str(tmp_path / "out;é"), "{stem}-2", INVERT)
    gui.finish(fill(window, "alt+t", ""))

    # With no steps again, and for a file that takes a second GIMP.
    window = open_batch(gui).keys("alt+r")
    gui.expect("1 done, 0 skipped, 0 failed")
    gui.finish(window)
    batch.run("--format", "png", "-o", "back", tmp_path / "out;é")
    assert np.array_equal(read(batch / "back/a-2.png", "RGB"), pixels)


def test_it_says_that_the_skipped_results_are_the_originals(gui, photos):
    pixels = write(photos / "a.png", noise())
    window = set_up(gui, photos, photos).keys("alt+r")
    line_with(gui, "would replace your originals")
    gui.finish(window)
    assert np.array_equal(read(photos / "a.png", "RGB"), pixels)


def test_a_folder_can_be_browsed_for(gui, photos):
    window = open_batch(gui).settle().keys("alt+i", "Tab", "space")
    browser = gui.screen.window("Choose the Folder of Images").settle()
    browser.keys("ctrl+l").type(f"{photos}/below").settle().close_with("Return")
    gui.expect(f"{photos}/below")
    gui.finish(window)


def test_a_script_is_sent_to_the_batch_procedure(gui):
    with pytest.raises(PdbError, match="Scripts call plug-in-cuda-batch"):
        gui.call("plug-in-cuda-batch-window", 1)


def test_messages_name_its_controls_and_the_files_that_are_left_out(gui, photos):
    def has(*words):
        return any(all(word in text for word in words) for text in gui.texts())

    write(photos / "below/a.png", noise())
    window = set_up(gui, photos, photos.parent / "out")
    fill(window, "alt+n", "{stem} --srgb {sise}")
    wait_until(lambda: has('“Name” is "{stem} --srgb {sise}"'))
    window.keys("ctrl+a", "BackSpace", "alt+r")
    wait_until(lambda: has("Subfolders need “Include subfolders”."))

    frames = [Image.fromarray(noise(seed=seed)) for seed in (1, 2)]
    frames[0].save(photos / "pages.tif", save_all=True, append_images=frames[1:])
    (photos / "notes.txt").touch()
    window.keys("alt+o", "Down", "alt+r")
    wait_until(lambda: has("Use “Format: TIFF”.", "not named as images: 1 (notes.txt)"))
    gui.finish(window)


def test_attachments_can_be_kept(gui, photos, tmp_path):
    write(photos / "a.jpg", noise())
    video = b"\0\0\0\x18ftypmp42 a motion photo's video"
    (photos / "a.jpg").write_bytes((photos / "a.jpg").read_bytes() + video)
    window = set_up(gui, photos, tmp_path / "out").keys("alt+w", "alt+r")
    gui.expect("1 done, 0 skipped, 0 failed")
    assert (tmp_path / "out/a.jpg").read_bytes().endswith(video)
    window.keys("alt+w")
    gui.finish(window)


def test_a_preview_and_a_delivery(gui, photos, tmp_path):
    def press(label):
        gui.click(gui.find("gimp-cuda", lambda w: w.text == label and w.sensitive))

    def enter(tip, text):
        gui.click(gui.find("gimp-cuda", lambda w: w.type == "GtkEntry" and tip in w.tooltip))
        return window.focus().type(text)

    first = write(photos / "a.png", noise())
    write(photos / "b.png", noise()[::-1])
    window = set_up(gui, photos, tmp_path / "out")
    press("Preview")
    wait_to_see(gui.screen.window("Preview"), 255 - first)
    press("Next File")
    line_with(gui, "b.png")
    gui.screen.window("Preview").close_with("Escape")
    gui.expect("Not run yet")
    assert not (tmp_path / "out").exists()

    press("Delivery")
    enter("2048,1024", "16,8")
    enter("copyright line", "<mine>").keys("alt+r")
    gui.expect("2 done, 0 skipped, 0 failed")
    assert files(tmp_path / "out") == ["a-16.png", "a-8.png", "b-16.png", "b-8.png"]
    assert Image.open(tmp_path / "out/b-8.png").getexif()[33432] == "<mine>"
    gui.finish(window)
