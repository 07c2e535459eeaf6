"""From a model and a lab's fields to the model for that lab, one step at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress
from coverslip.inference.adapting import optics
from coverslip.inference.adapting.evidence import Tally, tallies, with_evidence
from coverslip.inference.adapting.examples import answered
from coverslip.inference.adapting.material import LabField, ReadField, read_all
from coverslip.inference.adapting.retyping import refit
from coverslip.inference.adapting.threshold import Threshold, sensitivity_at, threshold_from
from coverslip.inference.judging import Judge
from coverslip.inference.microscope import Camera, Microscope
from coverslip.inference.object_model import ObjectModel
from coverslip.inference.options import Options
from coverslip.inference.profiles import Profile

_SOFTEST = 0.7  # of the least sharpness that the parent takes. Blurred cases must not teach it to take any blur.


@dataclass(frozen=True, eq=False)
class Adapted:
    old: ObjectModel
    new: ObjectModel
    before: list[ReadField]  # as the old model reads them
    after: list[ReadField]
    old_tallies: dict[str, Tally]  # of a reviewer's cells, by class or by group
    new_tallies: dict[str, Tally]  # each cell as a refit types it that did not learn from its field
    threshold: Threshold | None


def adapted(old: ObjectModel, fields: Sequence[LabField], given: Options, normal: bool, progress: Progress) -> Adapted:
    """`given` has the user's scale and pixel size, if any."""
    before = read_all(fields, _judge(old), "Reading the cases", progress)
    if not any(field.reading.description for field in before):
        raise CoverslipError("None of these fields shows any cells. Give cases as the lab usually photographs them.")
    if old.assay.screening and not (given.scale or given.mpp):  # shrunk to fit, another specimen can pass for its own
        _require_own_specimen(old, before)
    fields = [field.source for field in before]
    earlier = old.card.microscope or Microscope(parent=old.card.name)

    change = optics.stain_change(fields, _judge(old))
    model = _with(old, earlier, stain=earlier.stain.then(change), retyping=None)
    model = _at_scale(model, before, given, normal)
    unchanged = model.card.microscope == earlier and model.card.preprocessing == old.card.preprocessing
    after = before if unchanged else read_all(fields, _judge(model), "Reading them as the model needs them", progress)
    _require_own_specimen(model, after)
    model = replace(model, profiles=old.profiles + _profile(after, old.profiles))

    radius = old.assay.point_radius
    cells = answered(after, radius)
    held_out = cells.examples.found
    retyping = earlier.retyping
    if old.typer and len(held_out) and (fitted := refit(cells.examples, cells.rest)).retyping:
        retyping = fitted.retyping
        held_out = fitted.held_out
    elif retyping:
        held_out = retyping(held_out)
    model = _with(model, retyping=retyping)

    threshold = None
    if normal and model.card.flagging:
        model, threshold = _with_threshold(model, after)
    new_tallies = tallies(model, cells, held_out)
    model = replace(model, card=with_evidence(model.card, tallies(model, cells, held_out, only_reviewed=True)))
    old_cells = answered(before, radius)
    old_tallies = tallies(old, old_cells, old_cells.examples.found)
    after = [field.decided_by(model) for field in after]
    return Adapted(old, model, before, after, old_tallies, new_tallies, threshold)


def _judge(model: ObjectModel) -> Judge:
    return Judge(model, Options(model.assay, every_object=True))


def _with(model: ObjectModel, microscope: Microscope | None = None, **changes: object) -> ObjectModel:
    microscope = microscope or model.card.microscope
    assert microscope
    return replace(model, card=model.card.model_copy(update={"microscope": microscope.model_copy(update=changes)}))


def _at_scale(model: ObjectModel, fields: Sequence[ReadField], given: Options, normal: bool) -> ObjectModel:
    """How large the cells are in the lab's photographs. A slide goes by its own pixel size."""
    assert model.card.microscope
    earlier = model.card.microscope.enlargement
    trained = model.card.preprocessing
    photographs = [field for field in fields if not field.source.scale]
    if photographs and (given.scale or given.mpp):
        sizes = {(max(field.size), min(field.size)) for field in photographs}
        if len(sizes) > 1:
            raise CoverslipError("The photographs are of several sizes, so no one --scale or --mpp can hold for all.")
        [(width, height)] = sizes
        model = _with(model, camera=Camera(width=width, height=height, mpp=given.mpp) if given.mpp else None)
        if given.scale:
            model = _with(model, enlargement=round(given.scale / trained.scale_of_field(width, height), 3))
    if photographs and not given.scale:
        factor = optics.enlargement([field.source for field in photographs], _judge(model), normal)
        model = _with(model, enlargement=round(earlier * factor, 3))
    return model


def _require_own_specimen(model: ObjectModel, fields: Sequence[ReadField]) -> None:
    """Only a model with features of its own tells another specimen from another stain."""
    told = [field.appearance for field in fields if field.appearance.familiar is not None]
    knows_others = any(len(profile.boundary) for profile in model.profiles)
    foreign = [not appearance.familiar if knows_others else appearance.foreign for appearance in told]
    if model.typer and 2 * sum(foreign) > len(foreign):
        raise CoverslipError(
            f"{sum(foreign)} of {len(foreign)} fields look like another kind of specimen than the model "
            f'"{model.card.name}" knows. Check --model. If it is right, give --mpp, or review some cases and use '
            "`coverslip train --from`."
        )


def _profile(fields: Sequence[ReadField], inherited: Sequence[Profile]) -> list[Profile]:
    described = [field for field in fields if field.reading.description and not field.reading.field.shows_nothing]
    profile = Profile.of(
        [field.reading.description for field in described if field.reading.description],
        [f"case {field.source.case}" for field in described],
    )
    if not profile:
        return []
    floor = _SOFTEST * min((float(parent.softest) for parent in inherited[:1]), default=0)
    return [replace(profile, softest=max(profile.softest, floor))]


def _with_threshold(model: ObjectModel, fields: Sequence[ReadField]) -> tuple[ObjectModel, Threshold | None]:
    usable = [field for field in fields if not field.appearance.fault]
    if not usable:
        raise CoverslipError("None of these fields is lit and in focus, so no threshold can be set from them.")
    found = [model.retyped(field.objects) for field in usable]
    cases = [field.source.case for field in usable]
    own = None
    entries = []
    for flagging in model.card.flagging:
        suspicions = [objects.chance_of(flagging.classes) for objects in found]
        threshold = threshold_from(suspicions, cases, flagging, model.assay.proof.min_recall)
        overall = {"false_flags_per_field": threshold.false_flags_per_field}
        if shares := sensitivity_at(threshold.value, flagging):
            overall["recall"] = round(min(shares[1], flagging.overall.recall or 1), 3)
        update = {"threshold": threshold.value, "overall": flagging.overall.model_copy(update=overall)}
        entries.append(flagging.model_copy(update=update))
        if flagging is model.card.flagging_for(model.assay):
            own = threshold
    return replace(model, card=model.card.model_copy(update={"flagging": entries})), own
