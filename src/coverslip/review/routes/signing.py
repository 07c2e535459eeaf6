"""The signing dialog, and the lab's letterhead."""

from dataclasses import replace
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool

from coverslip.assays.form import Verdict
from coverslip.assays.signing import form_of
from coverslip.cases.reviewed import ReviewedCase
from coverslip.cases.signatures import Signature
from coverslip.cases.signing import check_signature
from coverslip.cases.versions import Outcome
from coverslip.core.errors import CoverslipError
from coverslip.language.lab import Lab
from coverslip.review import views
from coverslip.review.bodies import Draft, LabSettings, Signing
from coverslip.review.letterhead import Letterhead, language_names
from coverslip.review.routes.answers import as_json, as_picture
from coverslip.review.served_folder import ServedFolder
from coverslip.review.worklist import Worklist
from coverslip.workflows.redrafting import try_to_redraft
from coverslip.workflows.signing import sign_case


def add_signing(app: FastAPI, served: ServedFolder, worklist: Worklist, letterhead: Letterhead) -> None:
    def considered(case: ReviewedCase, draft: Draft) -> dict[str, Any]:
        """In the language of the pages, whatever that of the report."""
        case.catch_up()
        verdict = Verdict(draft.answers, draft.comment)
        result = case.concluded(verdict, Lab())
        if draft.info is not None:
            result = replace(result, info=draft.info)
        visits = worklist.earlier_visits(case.stored.folder, Outcome.of(result))
        try:
            check_signature(case.stored, verdict)
            refusal = None
        except CoverslipError as error:
            refusal = str(error)
        return {
            "unsettled": result.summary.unsettled,
            "disagreements": result.summary.disagreements,
            "refusal": refusal,
            "earlier": [_described_visit(name, visit) for name, visit in visits.items()],
            "info": result.details.info,
        }

    @app.get("/api/cases/{name}/signing")
    def form(name: str) -> Response:
        case = served.case(name)
        lab = letterhead.for_case(case.stored.result.lab)
        languages = _languages(lab)
        last = next(reversed(case.catch_up().signatures), None)
        dialog = {
            "questions": form_of(case.stored.result.assay),
            "languages": languages,
            "language": last.language if last and last.language in languages else lab.language,
            "last": last,
        }
        return as_json(dialog | considered(case, Draft()))

    @app.post("/api/cases/{name}/signing/check")
    def check(name: str, draft: Draft) -> Response:
        return as_json(considered(served.case(name), draft))

    @app.post("/api/cases/{name}/signatures")
    def sign(name: str, signing: Signing) -> Response:
        case = served.case(name, signing.result)
        lab = letterhead.for_case(case.stored.result.lab)
        language = signing.language or lab.language
        if language not in _languages(lab):
            raise CoverslipError(f'There is no language "{language}".')
        earlier = {other: worklist.overviews.of(served.folder(other)).signed for other in signing.earlier}
        if unsigned := [other for other, signed in earlier.items() if not signed or other == name]:
            raise CoverslipError(f"The case {unsigned[0]} is no earlier, signed visit.")
        wanted = Signature(
            number=0,
            revision=signing.seen,
            time="",
            name=signing.name,
            comment=signing.comment,
            answers={key: codes for key, codes in signing.answers.items() if codes},
            language=language,
            earlier=list(earlier),
            request=signing.request,
        )
        visits = list(filter(None, earlier.values()))
        of_the_batch = sign_case(case.stored, wanted, lab.speaking(language), signing.info, visits)
        warning = " ".join(filter(None, [of_the_batch, try_to_redraft(case)])) or None
        return as_json(views.state(case, signing.seen) | {"warning": warning})


def add_letterhead(app: FastAPI, letterhead: Letterhead) -> None:
    @app.get("/api/lab")
    def settings() -> Response:
        return as_json(letterhead.described())

    @app.put("/api/lab")
    def save(changed: LabSettings) -> Response:
        letterhead.save(**changed.model_dump())
        return settings()

    @app.get("/api/lab/logo")
    def logo() -> Response:
        return as_picture(letterhead.lab().logo, "png")

    @app.put("/api/lab/logo")
    async def save_logo(request: Request) -> Response:
        await run_in_threadpool(letterhead.save_logo, await request.body())
        return settings()

    @app.delete("/api/lab/logo")
    def remove_logo() -> Response:
        letterhead.remove_logo()
        return settings()


def _languages(lab: Lab) -> dict[str, str]:
    return language_names() | {lab.language: lab.speech.name}


def _described_visit(name: str, visit: Outcome) -> dict[str, Any]:
    return {
        "id": name,
        "case": visit.case,
        "date": visit.day,
        "conclusion": visit.conclusion,
        "signer": visit.review and visit.review.signature.name,
        "details": visit.details.given,
    }
