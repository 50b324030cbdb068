"""cut-out, remove-object and the lens blurs with a second picture, from memory to memory, on the
card if there is one. The holes' peer is G'MIC, and their merit is taken on GC_BENCH_PHOTOS."""

import re
import time

import numpy as np
from PIL import Image

from cases import HEIGHT, WIDTH, blurs, picture
from denoising import by_command, find, read, show
from driver import Engine
from filling import box_hole, merit, random_hole, remove, save_mask
from objects import case, overlap
from pictures import photo
from rows import make_row, take_turns


def gmic_fill(folder, pixels, hole):
    mask = save_mask(folder / "peer.png", hole)
    steps = "inpaint_matchpatch[0] [1] keep[0] cut 0,255 round"
    return by_command(pixels * ~hole[..., None], f"gmic v 0 in.png {mask} {steps} o out.png")


def time_cut_out(engine):
    pixels, recipe, wanted = case("person", WIDTH / 512)
    large = np.array(Image.fromarray(pixels).resize((WIDTH, WIDTH)))[:HEIGHT]
    wanted = np.array(Image.fromarray(wanted).resize((WIDTH, WIDTH)))[:HEIGHT]
    shown = np.array(Image.fromarray(large).reduce(5))
    click = "cut-out points='500 300; 400 700' result=mask"

    def first():
        assert overlap(engine.filter(large, recipe)[..., 3] > 127, wanted) > 0.9
        return engine.milliseconds()

    def further():
        engine.prepare(click)
        assert engine.render()[700, 400, 0] == 255
        return engine.milliseconds()

    first()  # loads the model
    yield make_row("cut-out, 24 MP", [first() for _ in range(3)], {})
    engine.filter(shown, "cut-out points='500 300'")
    yield make_row("cut-out, a further click at 1200x800", [further() for _ in range(9)], {})


def time_removal(engine, folder):
    for pixels, has_peer in ((photo(2000, 3000, "coffee"), True), (picture(), False)):
        hole = box_hole(pixels.shape, 1250, 830, 600, 400)

        def ours():
            assert remove(engine, folder, pixels, hole)[hole].mean() > 30
            return engine.milliseconds()

        def theirs():
            start = time.perf_counter()
            assert gmic_fill(folder, pixels, hole)[hole].mean() > 30
            return (time.perf_counter() - start) * 1000

        times = take_turns({"ours": ours} | ({"G'MIC": theirs} if has_peer else {}), 3, 10000)
        yield make_row(
            f"remove-object, 600x400 in {hole.size // 10**6} MP", times.pop("ours"), times
        )


def time_blurs(engine, folder):
    subject, recipes = blurs(folder)
    for recipe in recipes:
        times = []
        for _ in range(3):
            same = (engine.filter(picture(), recipe) == picture()).all(2)
            assert same[subject].all() and same[:500].mean() < 0.1
            times.append(engine.milliseconds())
        yield make_row(f"{recipe.rpartition('=')[0]}, 24 MP", times, {})


def score_removal(engine, folder):
    """A hole of 110x80 at a random place in a 600x500 crop of each photograph."""
    scores = []
    for seed, path in enumerate(find("GC_BENCH_PHOTOS")):
        whole = read(path)
        top, left = max(len(whole) // 2 - 250, 0), max(whole.shape[1] // 2 - 300, 0)
        pixels = np.ascontiguousarray(whole[top : top + 500, left : left + 600])
        hole = random_hole(pixels.shape, seed)
        results = remove(engine, folder, pixels, hole), gmic_fill(folder, pixels, hole)
        scores.append([merit(result, pixels, hole) for result in results])
    if scores:
        ours, theirs = np.mean(scores, 0).round(2)
        wins = int(sum(a > b for a, b in scores))
        yield show(
            {
                "work": f"merit, {len(scores)} holes",
                "remove-object": ours,
                "G'MIC": theirs,
                "wins": wins,
            }
        )


def run(folder, only):
    with Engine() as engine:
        engine.call("packed", 1)
        parts = {
            "cut-out": time_cut_out(engine),
            "remove-object": time_removal(engine, folder),
            "lens-blur": time_blurs(engine, folder),
            "merit": score_removal(engine, folder),
        }
        for name, rows in parts.items():
            yield from rows if re.search(only, name) else []
