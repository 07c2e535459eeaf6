from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from coverslip import CoverslipError
from coverslip.core.progress import silent
from coverslip.training import loop
from coverslip.training.checkpoint import Checkpoint
from coverslip.training.recipes import base


class Line(base.Stepwise):
    Settings = base.Descent
    VALIDATIONS = 25

    def network(self, classes, weights):
        return nn.Linear(1, classes)

    def losses(self, network, images, examples):
        return {"class": network(images).square().mean()}


class Clocked:
    """A task with a clock of its own, on which a step takes a second."""

    examples_per_epoch = 80

    def __init__(self, validation_seconds):
        self.now, self.validated, self._seconds = 0, [], validation_seconds

    def example(self, rng):
        self.now += 1 / 8
        return SimpleNamespace(pixels=np.ones(1, np.float32))

    def validate(self, network):
        self.validated.append(self.now)
        self.now += self._seconds
        return {"AP50": 0.5}


@pytest.mark.parametrize(("seconds", "validations"), [(1, 25), (5, 10), (12, 5)])
def test_validations_are_spread_over_the_run_and_take_little_of_it(seconds, validations, tmp_path, monkeypatch):
    task, recipe = Clocked(seconds), Line({})
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: task.now))
    trainer = loop.Trainer(recipe, recipe.network(1, "random"), task, 0, torch.device("cpu"))
    record = trainer.run(loop.Budget(seconds=900), Checkpoint(tmp_path / "model", "run"), silent)
    assert len(task.validated) == validations and record.steps >= 0.94 * 900
    assert np.diff([0, *task.validated]).max() <= 1.6 * 900 / validations


def test_a_checkpoint_that_no_longer_fits_its_recipe_is_refused_and_kept(tmp_path):
    checkpoint, recipe = Checkpoint(tmp_path / "model", "run"), Line({})

    def train(classes):
        trainer = loop.Trainer(recipe, recipe.network(classes, "random"), Clocked(1), 0, torch.device("cpu"))
        trainer.run(loop.Budget(steps=2), checkpoint, silent)

    train(1)
    with pytest.raises(CoverslipError, match="Delete it"):
        train(2)
    assert checkpoint.load()["record"]["steps"] == 2
