"""Trains a two-stage model: first its finder, and then its typer, which also learns from the finder's mistakes."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np

from coverslip.core.findings import Findings
from coverslip.images.case import open_case
from coverslip.images.stain import StainChange
from coverslip.inference.card import Decoding, ObjectCard, ScaleReading, Square, Stages
from coverslip.inference.network import FINDER_OUTPUTS, Network
from coverslip.inference.runtime import OnnxNetwork
from coverslip.inference.storage import GRAPH
from coverslip.inference.two_stage import SHRINK, TwoStageDetector
from coverslip.inference.typer import HEAD, TYPER, Head, Typer, square_around
from coverslip.training import export, scale_reading
from coverslip.training.blend import Blend, with_opinions
from coverslip.training.job import Job
from coverslip.training.learner import Finished, Learner
from coverslip.training.limits import write_limits
from coverslip.training.nets.two_stage import EMBEDDING, TyperNet
from coverslip.training.recipes.two_stage import Scaling, TwoStage, Typing
from coverslip.training.runs import Run
from coverslip.training.single_cells import read_single_cells
from coverslip.training.squares import Spots, SquareCutter, mistakes_among
from coverslip.training.tuning import Evidence
from coverslip.training.validation import HeldOut, held_out

_FINDER = export.Outputs(FINDER_OUTPUTS, {1: "n"}, lambda a, b: export.object_gaps(a[:2], b[:2]), makes_choices=False)
_SURE = 0.45  # a finding this sure that lies on no label is likely to be an unlabelled cell
_FAINTEST_MISTAKE = 0.1
_OVERSTAINED = StainChange(density=1.6)
_SCALING_COST = 0.5  # the time of a step in which only the scale is learnt, against one of the finder
_MOST_SEARCHED = 400  # training images in which the finder's mistakes are sought
_MOST_WATCHED = 30  # validation images behind the typer's curve,
_MOST_TYPED = 50  # and cells in each
_MOST_MAGNIFIED = 20  # held-out images of each fold, on which the reading of the scale is calibrated


class TwoStageLearner(Learner):
    recipe: TwoStage

    def __init__(self, job: Job, recipe: TwoStage) -> None:
        super().__init__(job, recipe)
        self._square = Square(side=recipe.settings.square, pixels=recipe.settings.square_pixels)
        self._material = self.objects.material.finer(SHRINK)
        self._typer_graph = b""
        self._reach = 1
        others = recipe.settings.other_specimens
        self._others = open_case(Path(others), subfolders=True).photographs if others else []

    def learn(self, network: Any, run: Run) -> None:
        settings = self.recipe.settings
        self._reach = SHRINK * network.finder.reach()
        steps_per_epoch = self.task.examples_per_epoch / settings.batch
        scale_steps = 0 if settings.magnify else settings.scale_steps
        finder_share = 1 / (1 + _SCALING_COST * scale_steps + settings.typer_steps)
        finding = run.part("finder", finder_share)
        for_losses = self.task.examples_for_losses()
        self.records.append(finding.train(self.recipe, network.finder, self.task, steps_per_epoch, for_losses))
        if scale_steps:
            scaling = run.part("scale", finder_share * _SCALING_COST * scale_steps)
            magnified = _Examples(self.objects.magnified_example, self.task.examples_per_epoch, lambda _: {})
            steps = scale_steps * steps_per_epoch
            self.records.append(scaling.train(Scaling(settings.model_dump()), network.finder, magnified, steps))
        classes = len(self.job.assay.classes)
        probes = self.task.probes()
        self.graph, self.export_difference = export.checked_graph(network.finder, _FINDER, classes, probes, True)

        self._last_layer = _last_layer(network.typer)
        examples, cells = self._typing_examples()
        typing = Typing(settings.model_dump(), self._taught(cells))
        typer_run = run.part("typer", finder_share * settings.typer_steps)
        self.records.append(typer_run.train(typing, network.typer, examples, settings.typer_steps * steps_per_epoch))
        self._last_layer = _last_layer(network.typer)
        rng = np.random.default_rng(0)
        squares = np.stack([examples.example(rng).pixels for _ in range(8)])
        self._typer_graph = export.checked_embedder(network.typer, squares)

    def finish(self, folds: Sequence[Self], common: dict[str, Any]) -> Finished:
        folds = folds or [self]
        blending = Blend.of if self.job.assay.screening else Blend.for_counting
        evidence = Evidence.of([fold._held_out() for fold in folds], self.job.assay, blending)
        readings = [reading for fold in folds for reading in fold._scale_readings()]
        card = ObjectCard(
            **common,
            preprocessing=self._material.preprocessing,
            decoding=self._decoding(evidence.tuning.overlap),
            stages=self._stages(scale_reading.calibration(readings)),
            **evidence.for_card(),
        )
        head = evidence.tuning.calibration.head(self._last_layer)
        return Finished(card, {GRAPH: self.graph, TYPER: self._typer_graph, HEAD: head.to_bytes()})

    def write_limits(self, folder: Path) -> None:
        write_limits(folder, self.job.train + self.job.valid, self._material.scale, self.job.start, self._others)

    def _stages(self, scale: ScaleReading | None) -> Stages:
        return Stages(
            sha256=hashlib.sha256(self._typer_graph).hexdigest(),
            square=self._square,
            embedding=EMBEDDING + len(self.job.assay.classes) + 1,
            reach=self._reach,
            faintest=self.recipe.settings.faintest,
            scale=scale,
            scale_from=self.recipe.settings.scale_from,
        )

    def _decoding(self, overlap: float) -> Decoding:
        return Decoding(overlap=overlap, largest_object=self._material.largest_object)

    def _detector(self, overlap: float = Decoding().overlap) -> TwoStageDetector:
        """Before tuning. Until the typer is trained, it can only find."""
        classes = self.job.assay.class_names
        typing: Network = OnnxNetwork(self._typer_graph) if self._typer_graph else lambda squares: []
        typer = Typer(typing, Blend.even(len(classes)).head(self._last_layer), self._square)
        stages = self._stages(ScaleReading())
        return TwoStageDetector(OnnxNetwork(self.graph), classes, self._decoding(overlap), stages, typer)

    def _held_out(self) -> list[HeldOut]:
        images = held_out(self.job.valid, self._material, self.job.assay, self._detector)
        return [
            replace(image, found={key: with_opinions(found, self._last_layer) for key, found in image.found.items()})
            for image in images
        ]

    def _scale_readings(self) -> list[tuple[float, float]]:
        detector = self._detector()
        views = (self._material.view(sample) for sample in _some(self.job.valid, _MOST_MAGNIFIED))
        return [reading for view in views for reading in scale_reading.scale_readings(detector, view.pixels)]

    def _typing_examples(self) -> tuple["_Examples", Spots]:
        task = self.objects
        settings = self.recipe.settings
        detector = self._detector()
        detector = replace(detector, stages=detector.stages.model_copy(update={"faintest": _FAINTEST_MISTAKE}))
        searched = set(_some(self.job.train, _MOST_SEARCHED))
        cells = []
        mistakes = []
        for index, sample in enumerate(self.job.train):
            view = task.source(index)
            cells.append(task.taught[index].moved(view.from_photo))
            known = np.vstack([cells[-1].boxes, sample.ignored.moved(view.from_photo).boxes])
            mistakes.append(self._mistakes(detector, view.pixels, known) if sample in searched else cells[-1][:0])
        zoom = self._material.preprocessing.zoom
        singles = read_single_cells(Path(settings.single_cells), self.job.assay, zoom) if settings.single_cells else []
        self.recipe.details["single_cells"] = len(singles)
        spots = Spots.of(cells)
        cutter = SquareCutter(
            spots,
            Spots.of(mistakes),
            singles,
            lambda index: task.source(index).pixels,
            len(self.job.assay.classes),
            self._square,
            Typing(settings.model_dump()).settings,
        )
        return _Examples(cutter, len(spots.labels), self._typing_figures), spots

    def _mistakes(self, detector: TwoStageDetector, pixels: np.ndarray, known: np.ndarray) -> Findings:
        """In an image, and in a copy that is enlarged and overstained, where leucocytes and dirt pass for cells."""
        found = detector.untyped(pixels).objects
        sure = _SURE if self.recipe.settings.unlabelled_from < 1 else math.inf  # 1 says that every cell has a label
        mistakes = mistakes_among(found, known, sure)
        if (zoom := self.recipe.settings.enlarged_mistakes) == 1:
            return mistakes
        copy = _OVERSTAINED(cv2.resize(pixels, None, fx=zoom, fy=zoom))
        in_copy = detector.untyped(copy).objects.moved(lambda points: points / zoom)
        unlabelled = found[found.chance_of(found.classes) >= sure]
        return Findings.joined([mistakes, mistakes_among(in_copy, np.vstack([known, unlabelled.boxes]), math.inf)])

    def _taught(self, cells: Spots) -> np.ndarray | None:
        if not (teacher := self.recipe.teacher):
            return None
        self.recipe.details["teacher"] = Path(self.recipe.settings.teacher).name
        squares = (
            square_around(self.objects.source(image).pixels, center, self._square)
            for image, center in zip(cells.images, cells.centers, strict=True)
        )
        return teacher.targets(squares, EMBEDDING)

    def _typing_figures(self, network: Network) -> dict[str, float]:
        """The share of the labelled cells of some validation images that the typer alone gets right."""
        right = []
        for sample in _some([sample for sample in self.job.valid if len(sample.findings)], _MOST_WATCHED):
            view = self._material.view(sample)
            centers = view.from_photo(sample.findings.centers)[:_MOST_TYPED]
            _, logits = network(np.stack([square_around(view.pixels, center, self._square) for center in centers]))
            right += list(logits.argmax(axis=1) == sample.findings.labels[:_MOST_TYPED])
        return {"typer accuracy": float(np.mean(right))} if right else {}


@dataclass(frozen=True, eq=False)
class _Examples:
    example: Callable[[np.random.Generator], Any]
    examples_per_epoch: float
    validate: Callable[[Network], dict[str, float]]


def _last_layer(typer: TyperNet) -> Head:
    layers = typer.kind, typer.presence
    weights = np.vstack([layer.weight.detach().cpu().numpy() for layer in layers])
    return Head(weights, np.concatenate([layer.bias.detach().cpu().numpy() for layer in layers]))


def _some(samples: Sequence[Any], most: int) -> Sequence[Any]:
    return samples[:: max(1, math.ceil(len(samples) / most))]
