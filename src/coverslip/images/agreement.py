"""Whether two photographs, laid over each other, show the same cells."""

from dataclasses import dataclass

import cv2
import numpy as np

from coverslip.images.moves import Move
from coverslip.images.registration import Registration, detail
from coverslip.images.sketch import Sketch

_BLOCK = 12  # pixels: a small cell
_FAINTEST = 0.008  # the spread of the log brightness in a block that shows anything
_FAINTEST_SHARE = 0.2  # of the spread in the boldest block
_BOLD_SHARE = 0.3  # of that too
_BOLD_OVER_NOISE = 7  # on clean glass a pale cell is bold as well, whatever dust lies beside it
_DEFOCUS = 0.7, 1.3, 2.4  # blurs that are tried on either photograph, in pixels


@dataclass(frozen=True)
class Agreement:
    """The overlap is compared in blocks."""

    covered: float = 0  # the share of the earlier photograph that the new one shows
    share: float = 0  # of the blocks that show something in either, those that show the same
    textured: int = 0  # the agreeing blocks that show more than an edge
    patch: int = 0  # the most of those that lie together. Specks of dust lie apart.
    refocused: int = 0  # those of them that agree better once one photograph is blurred. Dust keeps its focus.
    worst: float = 0  # the concordance, which unlike a correlation heeds contrast, in the least alike bold block
    contradicting: int = 0  # blocks that plainly differ, however pale they are beside a scale bar or a pointer
    likeness: float = 0  # the correlation of what is not symmetric. All round cells are alike in the rest.


def show_the_same(new: Sketch, earlier: Sketch, registration: Registration) -> bool:
    """The less there is to see, the more exactly it must agree. In doubt, two photographs are different fields."""
    if registration.share < (0.15 if registration.moved else 0.2):
        return False
    found = agreement(new, earlier, registration)
    tolerated = found.textured / (4 if registration.moved else 40)  # not all dust is known for what it is
    if found.likeness < 0.5 or found.contradicting > tolerated:
        return False
    if found.worst >= 0.96 and found.share >= 0.9 and registration.share >= 0.75 and found.covered >= 0.5:
        return True  # even if it is a single cell
    if registration.moved:
        much = found.textured >= 100 and found.share >= 0.5
        return much or (found.textured >= 12 and found.share >= 0.75 and found.likeness >= 0.7)
    # What stands still may be on the camera, so it must be more than dust could be.
    many = (found.textured >= 40 and found.worst >= 0.93) or (found.refocused >= 40 and found.worst >= 0.8)
    return found.share >= 0.85 and (found.patch >= 20 or many)


def agreement(new: Sketch, earlier: Sketch, registration: Registration) -> Agreement:
    second, lit_second = detail(earlier)
    unmoved, lit = detail(new)
    size = second.shape[::-1]
    matrix = registration.move.matrix
    first = cv2.warpAffine(unmoved, matrix, size)
    inside = lit_second & cv2.warpAffine(lit, matrix, size, flags=cv2.INTER_NEAREST)
    covered = cv2.countNonZero(inside) / max(cv2.countNonZero(lit_second), 1)
    if unmoved.shape == second.shape:
        dust = _on_the_camera(unmoved, second, first)
        inside[(dust | cv2.warpAffine(dust, matrix, size, flags=cv2.INTER_NEAREST)) > 0] = 0
    left, top, width, height = cv2.boundingRect(inside)
    if not width:
        return Agreement()
    part = np.s_[top : top + height, left : left + width]
    return _compared(first[part], second[part], inside[part].astype(np.float32), covered)


def _compared(first: np.ndarray, second: np.ndarray, inside: np.ndarray, covered: float) -> Agreement:
    pairs = [(first, second)]
    for sigma in _DEFOCUS:
        pairs.append((cv2.GaussianBlur(first, (0, 0), sigma), second))
        pairs.append((first, cv2.GaussianBlur(second, (0, 0), sigma)))
    pairs = [(a * inside, b * inside) for a, b in pairs]
    energies = np.array([[block_means(image * image) for image in pair] for pair in pairs])
    spreads = np.sqrt(energies[0].max(axis=0))
    showing = spreads > max(_FAINTEST, _FAINTEST_SHARE * spreads.max())
    if not showing.any():
        return Agreement()
    products = np.array([block_means(a * b) for a, b in pairs])
    coefficients = products / np.sqrt(energies.prod(axis=1) + 1e-14)
    concordances = products / (energies.mean(axis=1) + 1e-7)
    best = coefficients.max(axis=0)
    bold = spreads >= min(_BOLD_SHARE * spreads.max(), max(2 * _FAINTEST, _BOLD_OVER_NOISE * float(np.median(spreads))))
    agreeing = showing & (best > 0.75)
    textured = agreeing & _textured(second)
    _, patches = cv2.connectedComponents(agreeing.astype(np.uint8))
    matched = int((coefficients * spreads).sum(axis=(1, 2)).argmax())  # the pair that is equally sharp
    return Agreement(
        covered,
        share=float(agreeing.sum() / showing.sum()),
        textured=int(textured.sum()),
        patch=int(np.bincount(patches[textured]).max(initial=0)),
        refocused=int((textured & (concordances[matched] > concordances[0] + 0.05)).sum()),
        worst=float(concordances.max(axis=0)[bold].min()),
        contradicting=int(((best < 0.5) & (energies[matched].max(axis=0) > (1.5 * _FAINTEST) ** 2)).sum()),
        likeness=_asymmetric_likeness(*pairs[matched], inside),
    )


def _on_the_camera(unmoved: np.ndarray, second: np.ndarray, first: np.ndarray) -> np.ndarray:
    """The mask of what stayed in its place while the slide moved: dust, a pointer, a scale bar."""
    stayed = correlations(unmoved, second)
    fixed = (stayed > 0.7) & (stayed > correlations(first, second) + 0.1) & (block_means(second**2) > _FAINTEST**2)
    mask = fixed.astype(np.uint8).repeat(_BLOCK, axis=0).repeat(_BLOCK, axis=1)
    return cv2.dilate(mask[: second.shape[0], : second.shape[1]], np.ones((5, 5), np.uint8))


def _asymmetric_likeness(first: np.ndarray, second: np.ndarray, inside: np.ndarray) -> float:
    """The correlation of the two, once each has lost what a half turn about their centre leaves the same."""
    moments = cv2.moments(first * first + second * second)
    half_turn = Move(-1, 2 * complex(moments["m10"], moments["m01"]) / moments["m00"]).matrix
    a, b, both = (cv2.warpAffine(image, half_turn, first.shape[::-1]) for image in (first, second, inside))
    a = (first - a) * both * inside
    b = (second - b) * both * inside
    floor = 0.01 * moments["m00"]  # so that what is wholly symmetric is like nothing
    return float(np.vdot(a, b) / np.sqrt((np.vdot(a, a) + floor) * (np.vdot(b, b) + floor)))


def _textured(image: np.ndarray) -> np.ndarray:
    """The blocks whose edges run in more than one direction."""
    across = cv2.Sobel(image, -1, 1, 0)
    down = cv2.Sobel(image, -1, 0, 1)
    one_way = np.hypot(block_means(across**2 - down**2), 2 * block_means(across * down))
    return one_way < 0.7 * block_means(across**2 + down**2)


def correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    energies = block_means(first * first) * block_means(second * second)
    return block_means(first * second) / np.sqrt(energies + 1e-14)


def block_means(image: np.ndarray) -> np.ndarray:
    height, width = image.shape
    padded = cv2.copyMakeBorder(image, 0, -height % _BLOCK, 0, -width % _BLOCK, cv2.BORDER_CONSTANT, value=0)
    return cv2.resize(padded, None, fx=1 / _BLOCK, fy=1 / _BLOCK, interpolation=cv2.INTER_AREA)
