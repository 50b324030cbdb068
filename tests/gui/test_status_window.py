"""The GPU Status window, in real GIMP on a virtual screen."""

import configparser

import pytest

from harness import CANCEL, NO_VARIABLES, STANDIN, PdbError, wait_until
from marks import needs_display, needs_standin, skip_without_gpu
from reading import ReadableGimp

pytestmark = needs_display


@pytest.fixture
def gui(windows):
    return windows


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
        gui.finish(window)
    assert caught.value.status == CANCEL
    assert not (gui.profile / "gimp-cuda/settings.ini").exists()


def test_ok_stores_the_settings_and_reset_clears_them(gui):
    window = open_status(gui)
    window.keys("alt+b", "End", "alt+m", "End", "alt+u").type("300")
    assert "reason: the back end is set to cpu\n" in gui.finish(window, "Return")
    assert stored_settings(gui) == ["cpu", "explicit", "300"]
    window = open_status(gui)
    gui.expect("300", "the back end is set to cpu")
    gui.finish(window.keys("alt+r"), "alt+o")
    assert stored_settings(gui) == ["auto", "auto", "0"]


def test_a_settings_file_that_is_a_link_stays_one(gui, tmp_path):
    link = gui.profile / "gimp-cuda/settings.ini"
    link.parent.mkdir(exist_ok=True)
    (tmp_path / "mine.ini").write_text("[settings]\n")
    link.symlink_to(tmp_path / "mine.ini")
    gui.finish(open_status(gui).keys("alt+b", "End"), "alt+o")
    assert link.is_symlink() and stored_settings(gui)[0] == "cpu"


def test_a_bad_stored_setting_is_reported_and_can_be_mended(gui):
    (gui.profile / "gimp-cuda").mkdir(exist_ok=True)
    (gui.profile / "gimp-cuda/settings.ini").write_text("[settings]\nbackend=quantum\n")
    window = open_status(gui)
    gui.dismiss("Could Not Read the Settings", "quantum")
    gui.finish(window, "alt+o")
    assert stored_settings(gui) == ["auto", "auto", "0"]


def test_the_environment_wins_visibly_and_is_not_stored(tmp_path):
    with ReadableGimp(tmp_path, {**NO_VARIABLES, "GIMP_CUDA_BACKEND": "cpu"}) as gui:
        window = open_status(gui)
        gui.expect(
            "Overridden by the environment: GIMP_CUDA_BACKEND=cpu", "the back end is set to cpu"
        )
        assert sum("Overridden" in text for text in gui.texts()) == 1
        gui.finish(window, "alt+o")
        assert stored_settings(gui) == ["auto", "auto", "0"]


@needs_standin
def test_with_a_card_the_status_names_it_and_the_self_test_runs(tmp_path):
    with ReadableGimp(tmp_path, NO_VARIABLES, worker=STANDIN) as gui:
        info = gui.info()
        assert info["backend"] == "cuda"
        window = open_status(gui)
        gui.expect(info["device"], f"Supports CUDA {info['driver']}", info["memory"].title())
        gui.expect(info["memory-reason"])
        window.keys("alt+t")
        gui.expect("Stop")
        window.keys("alt+s")  # the whole test would take the stand-in minutes
        wait_until(lambda: "Stopped" in gui.texts(), 600)
        assert any("agrees with the CPU" in text for text in gui.texts())
        window.keys("alt+t")
        gui.expect("Testing…")
        gui.finish(window, "alt+o")  # closing in mid-test is safe
        assert not gui.criticals()


def test_the_self_test_passes_on_a_real_card(gimp, tmp_path):
    skip_without_gpu(gimp)
    with ReadableGimp(tmp_path) as gui:
        window = open_status(gui).keys("alt+t")
        assert wait_until(lambda: {"Passed", "Failed"} & set(gui.texts()), 600) == {"Passed"}
        gui.finish(window, "alt+o")
