"""The recipes and formats that every kind of test walks through."""

import oracle
from layer import CASES

BORDERS = ["extend", "mirror", "wrap", "transparent"]

RECIPES = {name: recipe for name, (recipe, _) in CASES.items()}
# Those that look at a pixel's neighbours, and how far.
REACH = {name: reach for name, (_, reach) in CASES.items() if reach}
LOCAL = list(REACH)
# The ball only rests on what is inside the layer.
BORDERED = [name for name in LOCAL if name != "subtract-background"]
# Those that name no file, and so can be operations; and one of those for each filter.
OPERATIONS = [name for name, recipe in RECIPES.items() if "file=" not in recipe]
ONE_EACH = [name for name in OPERATIONS if name in oracle.FILTERS]

FORMATS = [
    (dtype, channels, False) for dtype in ("uint8", "uint16", "float32") for channels in (3, 4)
] + [
    ("uint8", 1, False),
    ("uint8", 2, False),
    ("uint8", 4, True),
    ("uint16", 2, True),
    ("uint32", 4, False),
    ("float16", 3, True),
    ("float32", 4, True),
    ("float64", 1, False),
]
