"""The card agrees with the CPU at the ends of every parameter's range."""

import re

import pytest

from accuracy import assert_close, stated_bound
from pictures import scene, to_unit
from registry import examples, list_filters, span_of


# These do not go with the example's other values.
ALONE = {
    ("resize", "width"),
    ("resize", "height"),
    *(("crop", key) for key in ("x", "y", "width", "height")),
}


def ends_of_ranges():
    """Each filter's example, with one number at an end of its range."""
    filters = list_filters()
    for name, example in examples().items():
        for key, _, allowed in filters[name]:
            for end in span_of(allowed) or ():
                if (name, key) not in ALONE:
                    yield re.sub(rf" {key}=\S+", "", example) + f" {key}={end:g}"
    yield from ("resize width=1", "resize width=524288 height=1 fit=exact enlarge=true")
    yield from ("crop x=6 y=4 width=524288", "crop aspect=0.001", "crop aspect=1000")
    for kind in ("zoom length=1000", "spin angle=-360"):
        yield f"motion-blur kind={kind} center-x=-10 center-y=10"


@pytest.mark.parametrize("card", ["standin", "cuda"])
@pytest.mark.parametrize("recipe", list(ends_of_ranges()))
def test_the_ends_of_every_range(engines, card, recipe):
    """Tables, tiles and grids have sizes of their own, which only an extreme value reaches."""
    pixels = scene(5, 7, 4, "uint16")
    result = engines(card, 0).filter(pixels, recipe)
    reference = to_unit(engines("cpu", 0).filter(pixels, recipe))
    assert_close(result, reference, 2 * stated_bound(recipe), times=2)
