"""One command on several cards, which the stand-in plays."""

import numpy as np
import pytest

from batching import INVERT, noise, read, write
from marks import each_route, needs_standin

pytestmark = [needs_standin, pytest.mark.slow]

CARDS = range(4)


def run_on_cards(batch, via, *, jobs=4, visible=None, **controls):
    """Returns the cards to which pixels were uploaded, and standard error."""
    logs = {f"card{card}_log": batch.temp / f"card{card}" for card in CARDS}
    batch.use_standin(log_uploads=1, **logs, **controls)
    batch.env.pop("CUDA_VISIBLE_DEVICES", None)
    env = {"GIMP_CUDA_BACKEND": "cuda"} | ({"CUDA_VISIBLE_DEVICES": visible} if visible else {})
    # Enough of them to outlast the start of another server.
    pictures = [write(batch / f"in/{i}.png", noise(seed=i)) for i in range(4)]
    count = 400 if via == "direct" else 1200
    for i in range(4, count):
        (batch / f"in/{i}.png").hardlink_to(batch / f"in/{i % 4}.png")
    result = batch.run("-r", INVERT, "-j", str(jobs), "--via", via, "-o", "out", "in", env=env)
    for i in range(count):
        assert np.array_equal(read(batch / f"out/{i}.png"), 255 - pictures[i % 4])
    texts = [log.read_text() if log.exists() else "" for log in logs.values()]
    assert not any("violation" in text for text in texts)
    return [card for card, text in zip(CARDS, texts) if "upload" in text], result.stderr


@each_route
def test_every_card_gets_work(batch, via):
    used, said = run_on_cards(batch, via, devices=3)
    assert used == [0, 1, 2] and "Card" not in said


@pytest.mark.parametrize(
    "options, wanted", [({"visible": "3,1"}, [1, 3]), ({"visible": "2"}, [2]), ({"jobs": 1}, [0])]
)
def test_only_the_cards_that_are_visible_and_needed_are_used(direct, options, wanted):
    assert run_on_cards(direct, "direct", devices=4, **options)[0] == wanted


@each_route
def test_a_card_that_cannot_be_used_costs_no_file(batch, via):
    used, said = run_on_cards(batch, via, devices=3, card1_no_code=1)
    assert used == [0, 2]
    assert said.count("Card 1 is not used: not built for this card") == 1
    assert "CPU" not in said
