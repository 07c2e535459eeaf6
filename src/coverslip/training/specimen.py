"""What a two-stage model's specimen looks like to its finder, in its own lab and as other labs might show it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from coverslip.core.progress import silent
from coverslip.datasets.dataset import Sample
from coverslip.files.parallel import each
from coverslip.images.prepare import View
from coverslip.images.sources import Source
from coverslip.images.stain import Stain, StainChange
from coverslip.inference.descriptions import Description, busiest_part
from coverslip.inference.judging import Judge
from coverslip.inference.object_model import ObjectModel
from coverslip.inference.options import Options
from coverslip.inference.profiles import Profile
from coverslip.inference.scaling import rescaled
from coverslip.inference.two_stage import TwoStageDetector

_MOST_DESCRIBED = 200  # fields
_ANY_HUE = 0.4  # the share of the copies whose hue may be turned all the way
_LEEWAY = 1.15
_BENEFIT_OF_THE_DOUBT = 1.5  # in log odds
_FARTHER_IN_SCREENING = 1.4
_BOUNDARY_FIT = 0.03  # the inverse of the penalty on its weights


@dataclass(frozen=True)
class _Reach:
    """How far from its own fields a model still knows its specimen."""

    copies: int  # of each field, in another stain and at another scale
    enlargement: float  # the most, as are the next two
    density: float
    blur: float
    beyond: float  # times the distance of the held-out copies


_ALONE = _Reach(copies=2, enlargement=1.4, density=1.5, blur=1.6, beyond=1)
# A smear full of abnormal cells lies as far from the usual ones as another specimen does. A boundary tells them apart.
_WITH_A_BOUNDARY = _Reach(copies=3, enlargement=2, density=1.8, blur=2, beyond=1.4)


def specimen_of(
    model: ObjectModel, samples: Sequence[Sample], view_of: Callable[[Sample], View], others: Sequence[Source]
) -> tuple[list[Profile], list[Stain]]:
    """Its profile, unless the samples are too few, and their stains. `others` are photographs of other specimens."""
    reach = _WITH_A_BOUNDARY if others else _ALONE
    samples = samples[:: math.ceil(len(samples) / _MOST_DESCRIBED)]

    def of_own(row: int) -> tuple[Stain | None, list[Description]]:
        pixels = view_of(samples[row]).pixels
        return Stain.of(pixels), _described(model, pixels, reach, row)

    def of_other(row: int) -> list[Description]:
        """As it comes, and at the scale at which the model would read it."""
        header = others[row].headers()[0]
        photo = others[row].read(header, header.width * header.height)
        as_given = Judge(model, Options(model.assay, rescales=model.rescales(model.assay)))
        as_read = rescaled(as_given, [lambda judge: (photo, judge)])
        views = [model.view(photo, as_given.options).pixels]
        if as_read is not as_given:
            views.append(busiest_part(model.view(photo, as_read.options).pixels))
        return [description for view in views for description in _described(model, view, reach, row)]

    own = []
    groups = []
    stains = []
    for sample, (stain, descriptions) in zip(samples, each(of_own, range(len(samples)), "", silent), strict=True):
        own += descriptions
        groups += [sample.group or sample.file] * len(descriptions)
        stains.append(stain)
    foreign = [one for descriptions in each(of_other, range(len(others)), "", silent) for one in descriptions]
    profiles = profiles_of(own, groups, foreign)
    if model.assay.screening and foreign:
        profiles = [lenient(profile) for profile in profiles]
    return profiles, [stain for stain in stains if stain]


def lenient(profile: Profile) -> Profile:
    """For screening, where the fields that look least like the specimen are those with the cancer."""
    boundary = np.append(profile.boundary[:-1], profile.boundary[-1] - _BENEFIT_OF_THE_DOUBT)
    return replace(profile, boundary=boundary, farthest=_FARTHER_IN_SCREENING * profile.farthest)


def profiles_of(own: Sequence[Description], groups: Sequence[str], foreign: Sequence[Description]) -> list[Profile]:
    """One, unless the model's `own` fields are too few. With `foreign` ones, it has a boundary against them."""
    if not (profile := Profile.of(own, groups)):
        return []
    profile = replace(profile, leeway=_LEEWAY)
    if not foreign:
        return [profile]
    boundary = _boundary(profile, own, foreign)
    return [replace(profile, farthest=_WITH_A_BOUNDARY.beyond * profile.farthest, boundary=boundary)]


def _described(model: ObjectModel, pixels: np.ndarray, reach: _Reach, seed: int) -> list[Description]:
    """The field and its changed copies."""
    detector = model.detector
    assert isinstance(detector, TwoStageDetector)
    rng = np.random.default_rng(seed)
    copies = [pixels, *(_as_another_lab(pixels, reach, rng) for _ in range(reach.copies))]
    described = [model.described(copy, detector.untyped(copy).features) for copy in copies]
    return [description for description in described if description]


def _as_another_lab(pixels: np.ndarray, reach: _Reach, rng: np.random.Generator) -> np.ndarray:
    change = StainChange(
        hue=rng.uniform(-180, 180) if rng.random() < _ANY_HUE else rng.uniform(-40, 40),
        saturation=math.exp(rng.uniform(-0.9, 0.5)),
        density=math.exp(rng.uniform(-0.4, math.log(reach.density))),
    )
    zoom = math.exp(rng.uniform(-0.2, math.log(reach.enlargement)))
    height, width = np.ceil(np.divide(pixels.shape[:2], max(zoom, 1))).astype(int)
    top, left = rng.integers(np.subtract(pixels.shape[:2], (height, width)) + 1)
    soft = cv2.GaussianBlur(pixels[top : top + height, left : left + width], (0, 0), rng.uniform(0.1, reach.blur))
    return change(cv2.resize(soft, None, fx=zoom, fy=zoom))


def _boundary(profile: Profile, own: Sequence[Description], foreign: Sequence[Description]) -> np.ndarray:
    features = np.array([description.features for description in (*own, *foreign)])
    is_foreign = np.arange(len(features)) >= len(own)
    fitted = LogisticRegression(C=_BOUNDARY_FIT, max_iter=1000)
    fitted.fit((features - profile.mean) / profile.deviation, is_foreign)
    weights = fitted.coef_[0] / profile.deviation
    return np.append(weights, fitted.intercept_[0] - weights @ profile.mean)
