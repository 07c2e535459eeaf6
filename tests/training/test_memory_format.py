import numpy as np
import torch
from torch import nn

from coverslip.training import machine
from coverslip.training.nets.classifier import Features


def test_in_the_layout_of_apple_gpus_no_batch_norm_is_given_channels_last(monkeypatch):
    layout = machine.memory_format(torch.device("mps"))
    monkeypatch.setattr(machine, "memory_format", lambda device: layout)
    network = Features("resnet10t", "random", 64).to(memory_format=layout)
    contiguous = []
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.register_forward_pre_hook(lambda layer, inputs: contiguous.append(inputs[0].is_contiguous()))
    network(machine.as_batch(np.zeros((2, 64, 64, 3), np.uint8), torch.device("cpu")))
    assert contiguous and all(contiguous)
