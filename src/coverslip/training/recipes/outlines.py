"""The default recipe for outlines."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from coverslip.core import geometry, outlines
from coverslip.training.crops import Crop
from coverslip.training.nets.outlines import MARGIN, MASK_SIDE, OutlinesNet
from coverslip.training.recipes.centers import Centers

_MASKS_PER_CROP = 5
_BOX_ERROR = 0.07  # of its side: how far off the detector's boxes are, which the mask head must get used to


class Outlines(Centers):
    BFLOAT16 = False

    def network(self, classes: int, weights: str) -> OutlinesNet:
        return OutlinesNet(self._backbone(weights), classes, self.settings.width)

    def losses(self, network: OutlinesNet, images: Tensor, examples: list[Crop]) -> dict[str, Tensor]:
        merged = network.merged(images)
        losses = self._finding_losses(network, merged, examples) | {"mask": merged.new_zeros(())}
        objects = [
            (index, outline, box)
            for index, crop in enumerate(examples)
            for outline, box, whole in zip(crop.found.outlines or (), crop.found.boxes, crop.whole, strict=False)
            if outline and whole
        ]
        windows, masks = [], []
        for chosen in torch.randperm(len(objects))[: _MASKS_PER_CROP * len(examples)].tolist():
            index, outline, box = objects[chosen]
            size, error = geometry.sizes(box[None]), _BOX_ERROR * torch.randn(2, 2).numpy()
            window = geometry.around(geometry.centers(box[None]) + error[0] * size, MARGIN * size * np.exp(error[1]))[0]
            windows.append([index, *window])
            masks.append(outlines.drawn(outline, window, (MASK_SIDE, MASK_SIDE)))
        if windows:
            logits = network.mask_logits(images, merged, merged.new_tensor(windows))
            losses["mask"] = 4 * functional.binary_cross_entropy_with_logits(logits, merged.new_tensor(np.stack(masks)))
        return losses
