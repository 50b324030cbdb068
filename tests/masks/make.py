"""Writes the masks beside it with the transformers library, which is the oracle for cut-out.

The two greys mark where the model is in doubt: its logit is within 1 of zero.
It needs transformers 5, PyTorch and torchvision, which are too large for each run of the tests.

    python3 tests/masks/make.py FOLDER-OF-SCIKIT-IMAGE-DATA"""

import json
import sys
from pathlib import Path

import torch
from PIL import Image
from transformers import Sam2Model, Sam2Processor

NAME, HERE = "facebook/sam2.1-hiera-tiny", Path(__file__).parent


def prompts(box=None, points=(), not_points=()):
    given = {}
    if box:
        given["input_boxes"] = [[[box[0], box[1], box[0] + box[2], box[1] + box[3]]]]
    if points:
        given["input_points"] = [[[*points, *not_points]]]
        given["input_labels"] = [[[1] * len(points) + [0] * len(not_points)]]
    return given


def main(folder):
    model, processor = Sam2Model.from_pretrained(NAME), Sam2Processor.from_pretrained(NAME)
    for name, case in json.loads((HERE / "cases.json").read_text()).items():
        photo = Image.open(Path(folder, f"{case.pop('photo')}.png")).convert("RGB")
        reading = case.pop("reading", 1)
        inputs = processor(images=photo, return_tensors="pt", **prompts(**case))
        with torch.no_grad():
            result = model(**inputs)
        logits = processor.post_process_masks(
            result.pred_masks, inputs["original_sizes"], binarize=False
        )[0][0]
        chosen = logits[result.iou_scores.flatten().argsort(descending=True)[reading - 1]]
        levels = torch.bucketize(chosen, torch.tensor([-1.0, 0, 1])) * 85
        Image.fromarray(levels.byte().numpy()).save(HERE / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main(sys.argv[1])
