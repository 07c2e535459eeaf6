import numpy as np
import pytest
import torch
from drawn import discs_field

from coverslip.training.nets.slimming import make_room_for, slim
from coverslip.training.recipes.two_stage import TwoStage, Typing
from coverslip.training.squares import CellExample


@pytest.fixture(scope="module")
def squares():
    fields = [discs_field(seed)[0] for seed in range(16)]
    return torch.from_numpy(
        np.stack([field[y : y + 48, x : x + 48] for field in fields for y in (0, 60) for x in (0, 60)])
    )


def size_of(network):
    return sum(weights.numel() for weights in network.parameters())


@torch.no_grad()
def test_a_slimmed_backbone_answers_much_more_alike_than_one_that_is_merely_cut(squares):
    whole, slimmed, cut = (Typing({}).network(2, "hub").backbone.eval() for _ in range(3))
    slim(slimmed, 0.5, squares)
    make_room_for(cut, slimmed.state_dict(), "")
    assert size_of(cut) == size_of(slimmed) < 0.55 * size_of(whole)
    slimmed_error, cut_error = ((net(squares)[-1] - whole(squares)[-1]).square().mean() for net in (slimmed, cut))
    assert slimmed_error < cut_error / 3


@torch.no_grad()
@pytest.mark.parametrize("share", [0.5, 1])
def test_a_stored_typer_is_loaded_at_its_own_size_and_is_not_slimmed_again(squares, share):
    def example(rng):
        return CellExample(squares[rng.integers(len(squares))].numpy(), np.ones(2, bool))

    first = TwoStage({"typer_share": share})
    stored = first.network(2, "hub").eval()
    first.slim_typer(stored.typer, example)
    later = TwoStage({"typer_share": 0.25})
    loaded = later.network(2, "random").eval()
    assert (size_of(stored) < size_of(loaded)) == (share < 1)
    loaded.load_state_dict(stored.state_dict())
    later.slim_typer(loaded.typer, example)
    assert torch.equal(loaded.typer(squares)[1], stored.typer(squares)[1])
