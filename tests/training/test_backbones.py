"""Backbones from the hub and from folders."""

import json

import httpx
import pytest
import timm
import torch
from drawn import tissue, write, write_discs, write_tissues
from huggingface_hub import errors
from transformers import AutoModel, BertConfig, CLIPConfig, ConvNextConfig, Dinov2WithRegistersConfig, SwinConfig

import coverslip
from coverslip.training.nets import sources
from coverslip.training.nets.backbone import timm_body
from coverslip.training.nets.classifier import Features
from coverslip.training.recipes import load_recipe

DINO = "facebook/dinov2-small"
TINY = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
FAMILIES = {
    "registers": (Dinov2WithRegistersConfig(**TINY, patch_size=32), 2),
    "clip": (CLIPConfig(vision_config=TINY | {"patch_size": 16}, text_config=TINY | {"vocab_size": 8}), 4),
    "swin": (SwinConfig(embed_dim=8, depths=[1, 1], num_heads=[2, 2], window_size=4), 8),
    "convnext": (ConvNextConfig(hidden_sizes=[16] * 4, depths=[1] * 4), 2),
}


def saved(config, folder):
    AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


def square(side):
    return torch.from_numpy(tissue(1, True, (side, side)))[None]


def normalised(images):
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
    return ((images / 255 - mean) / deviation).permute(0, 3, 1, 2)


def test_a_classifier_on_dinov2_keeps_its_weights_and_tells_synthetic_tissues_apart(tmp_path):
    data = write_tissues(tmp_path / "data", 16)
    settings = {"backbone": DINO, "side": 56, "views": 1, "batch": 4}
    model = coverslip.train(data, tmp_path / "model", epochs=3, settings=settings)
    assert model.card.training.settings["backbone_rate"] == 0 and model.card.quality.auc == 1


def test_the_map_of_dinov2_is_its_own_patch_tokens():
    tokens = AutoModel.from_pretrained(DINO)(normalised(square(56))).last_hidden_state
    features = Features(DINO, "hub", 56)(square(56))
    assert torch.allclose(
        features[0, :, 1, 2], tokens[0, 1 + 4 + 2], atol=1e-3
    )  # row 1, column 2, after the class token


def test_a_name_on_timms_hub_gives_the_network_that_timm_knows_by_its_own():
    by_hub = Features("hf-hub:timm/resnet18.a1_in1k", "hub", 64)
    assert torch.equal(by_hub(square(64)), Features("resnet18.a1_in1k", "hub", 64)(square(64)))


def test_a_timm_folder_gives_its_weights_also_as_the_copy_of_a_name_on_the_hub(tmp_path):
    original = timm.create_model("test_vit", num_classes=0).eval()
    timm.models.save_for_hf(original, tmp_path, safe_serialization=True)
    for name, weights in (str(tmp_path), "hub"), ("hf-hub:lab/ours", str(tmp_path)):
        features = Features(name, weights, 64)
        assert features(square(64)).shape[2:] == (4, 4)
        assert torch.equal(features.body.patch_embed.proj.weight, original.patch_embed.proj.weight)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_kind_of_transformers_network_gives_a_map(family, tmp_path):
    config, cells = FAMILIES[family]
    folder = saved(config, tmp_path)
    write(tmp_path / "preprocessor_config.json", {"image_mean": [0.5] * 3, "image_std": [0.25] * 3})
    features = Features(folder, "hub", 64)
    assert features(square(64)).shape == (1, 16, cells, cells)
    assert features.deviation.flatten().tolist() == [63.75] * 3


def test_a_folder_can_type_cells_and_its_path_stays_out_of_the_card(tmp_path):
    folder = saved(Dinov2WithRegistersConfig(**TINY, patch_size=16), tmp_path / "our-backbone")
    settings = {"typer_backbone": folder, "crop": 64, "zoom": 0.5, "square": 48, "square_pixels": 48}
    data = write_discs(tmp_path / "data", 4)
    model = coverslip.train(data, tmp_path / "model", recipe="two-stage", epochs=1, settings=settings)
    assert model.card.training.settings["typer_backbone"] == "our-backbone"
    assert str(tmp_path) not in (model.folder / "card.json").read_text()
    assert coverslip.analyze(data / "0.jpg", model, min_score=0).fields[0].findings.embeddings is not None


def refusal(kind, status):
    return kind("Refused.", response=httpx.Response(status, request=httpx.Request("GET", "https://example.invalid")))


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (refusal(errors.GatedRepoError, 403), "Accept their terms"),
        (refusal(errors.RepositoryNotFoundError, 404), "no such model"),
        (refusal(errors.HfHubHTTPError, 503), "status 503"),
        (errors.LocalEntryNotFoundError("Not in the cache."), "could not be reached"),
    ],
)
def test_a_failure_on_the_hub_names_its_cause(error, cause, monkeypatch):
    def download(*_):
        raise OSError("Something went wrong.") from error

    monkeypatch.setattr(sources, "hf_hub_download", download)
    with pytest.raises(coverslip.CoverslipError, match=cause):
        Features("lab/ours", "hub", 64)


def test_a_fault_in_a_folder_names_its_cause_and_does_not_blame_the_connection(tmp_path):
    def cause(folder, load=lambda name: Features(name, "hub", 64)):
        with pytest.raises(coverslip.CoverslipError) as caught:
            load(str(folder))
        assert "Connect" not in str(caught.value)
        return str(caught.value)

    assert "There is no backbone" in cause(tmp_path / "missing")
    assert "has no config.json" in cause(tmp_path)
    assert "not a network for images" in cause(saved(BertConfig(**TINY, vocab_size=8), tmp_path / "text"))

    folder = tmp_path / "images"
    saved(FAMILIES["registers"][0], folder)
    assert "needs one of timm's" in cause(folder, lambda name: timm_body(name, "hub"))
    config = json.loads((folder / "config.json").read_text())
    write(folder / "config.json", config | {"num_hidden_layers": 2})
    assert "of another network" in cause(folder)
    write(folder / "config.json", config | {"model_type": "ours", "auto_map": {"AutoConfig": "ours.Config"}})
    assert "code of its own" in cause(folder)
    write(folder / "config.json", config)
    write(folder / "model.safetensors", "cut short")
    assert "files are whole" in cause(folder)


@pytest.mark.parametrize(
    ("settings", "enhanced"),
    [({}, False), ({"region": "true"}, True), ({"enhance": "true"}, True), ({"region": True, "enhance": False}, False)],
)
def test_cnn_enhances_its_images_only_with_the_region_or_when_asked(settings, enhanced):
    steps = load_recipe("cnn")(settings).settings
    assert (steps.colour_constancy, steps.mean_filter, steps.clahe) == ((True, 4, 2) if enhanced else (False, 0, 0))
