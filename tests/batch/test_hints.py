"""What a misspelt name gets, and --list."""

import pytest


def complaint(direct, recipe):
    return direct.run("-r", recipe, "-o", "out", "a.png", status=2).stderr


@pytest.mark.parametrize(
    "recipe, meant",
    [
        ("desturate", "desaturate"),
        ("Median", "median"),
        ("gausian-blur", "gaussian-blur"),
        ("unsharp", "unsharp-mask"),
        ("sharpen", "unsharp-mask"),
        ("convolution", "convolve"),
        ("colour-matrix", "color-matrix"),
        ("median raduis=2", "radius"),
        ("unsharp-mask radius=2", "sigma"),
        ("deconvolve blur-size=2", "sigma"),
    ],
)
def test_a_close_name_or_a_dialogs_label_is_guessed(direct, recipe, meant):
    assert f'Did you mean "{meant}"?' in complaint(direct, recipe)


@pytest.mark.parametrize(
    "recipe, listed",
    [
        ("crispen", "unsharp-mask"),
        ("rotate", "desaturate"),
        ("median amount=2", "radius"),
        ("convolve kernel=vignette", "sobel-x"),
    ],
)
def test_a_far_name_gets_the_choices(direct, recipe, listed):
    said = complaint(direct, recipe)
    assert "you mean" not in said and listed in said.split("choices are: ")[1]


@pytest.mark.parametrize("recipe", ["color-matrix matrix=sepia", "curves points=contrast"])
def test_a_word_for_a_table_of_numbers_is_offered_no_kernels(direct, recipe):
    said = complaint(direct, recipe)
    assert "allowed: " in said and "rows of" in said and "kernel" not in said


def test_a_list_shows_the_filters_that_are_named(direct):
    entries = direct.run("--list").stdout.split("\n\n")
    (median,) = (entry for entry in entries if entry.startswith("median:"))
    assert direct.run("--list", "median").stdout == median + "\n"
    assert direct.run("--list", "median", "clahe").stdout.count("\n\n") == 1
    wrong = direct.run("--list", "median", "meidan", status=2)
    assert wrong.stdout == "" and 'Did you mean "median"?' in wrong.stderr
