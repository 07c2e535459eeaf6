from types import SimpleNamespace

import numpy as np
import torch

from coverslip.core.findings import Findings
from coverslip.training.crops import Crop
from coverslip.training.doubtful import with_doubtful
from coverslip.training.recipes.centers import CentersSettings, Targets, finding_losses


def pearls(*boxes):
    return Findings.labelled(["pearl"], boxes, [0] * len(boxes))


def test_only_an_ignored_place_with_the_size_and_shape_of_an_object_is_taught_as_one():
    labels = pearls([0, 0, 40, 30], [100, 0, 130, 30])
    like_one = [0, 100, 30, 130]
    sample = SimpleNamespace(ignored=pearls(like_one, [200, 0, 400, 200], [0, 200, 40, 210], [102, 2, 132, 32]))
    [taught] = with_doubtful([sample], [labels], [1], 0.5)
    assert taught.boxes.tolist() == [*labels.boxes.tolist(), like_one]
    assert taught.scores.tolist() == [1, 1, 0.5]
    assert with_doubtful([sample], [labels], [1], 0) == [labels]


def test_a_finder_is_drawn_to_be_half_sure_of_a_doubtful_object():
    sample = SimpleNamespace(ignored=pearls([8, 8, 32, 32]))
    [taught] = with_doubtful([sample], [pearls([40, 40, 64, 64])], [1], 0.5)
    targets = Targets.of([Crop(np.zeros((64, 64, 3), np.uint8), taught, np.ones(2, bool))], 8, torch.device("cpu"))
    presence = torch.logit(torch.full((1, 64), 0.7)).requires_grad_()
    finding_losses((presence, targets.boxes, torch.zeros(1, 64, 1)), targets, CentersSettings())["object"].backward()
    slopes = presence.grad.view(8, 8)
    assert slopes[2, 2] > 0 > slopes[6, 6]
