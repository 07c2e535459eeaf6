// The dialog that signs a report, or amends the last signed version.
import { get, send } from "../common/api.js";
import { openFormDialog } from "../common/dialogs.js";
import { element } from "../common/dom.js";
import { showError, showingErrors, showNotice } from "../common/messages.js";
import { hint, labelled, options, textInput } from "../common/widgets.js";
import { detailInputs } from "../worklist/details.js";
import { Checks } from "./checks.js";
import { Questions } from "./questions.js";

// Whoever signed last most likely signs next. It is forgotten when the page is closed.
let lastSigner = "";

class SigningForm {
  #review;
  #request = crypto.randomUUID();
  #latestCheck = null;

  constructor(review, offered) {
    const { last, questions, languages, language, info } = offered;
    this.#review = review;
    this.questions = new Questions(questions, last?.answers);
    this.checks = new Checks(last?.earlier);
    this.details = detailInputs(info);
    this.comment = element("textarea", { name: "comment", rows: 4, maxlength: 5000 }, last?.comment);
    this.name = textInput("signer", { required: true, value: lastSigner || last?.name });
    this.language = element("select", { name: "language" }, options(Object.entries(languages), language));
    this.checks.show(offered);
    this.element = this.#layout(last);
  }

  async sign() {
    const review = this.#review;
    if (this.details.changed()) {
      this.details.checked();
    }
    await this.check();
    if (this.checks.disputed) {
      throw new Error("Your conclusion and the findings disagree. Change one of them, or tick “Sign it all the same”.");
    }
    const { result, revision } = review.state;
    const signing = {
      ...this.#draft,
      result,
      seen: revision,
      name: this.name.value,
      language: this.language.value,
      earlier: this.checks.confirmedVisits,
      request: this.#request,
    };
    const state = await send(`${review.url}/signatures`, signing).catch(async (error) => {
      await review.catchUpAfter(error);
      throw error;
    });
    lastSigner = signing.name;
    review.update(state);
    if (state.warning) {
      showError(state.warning);
    } else {
      showNotice(`Signed as version ${state.signatures.at(-1).number}.`);
    }
  }

  get #draft() {
    // Details that she has not touched must not undo a correction from another tab.
    const info = this.details.changed() ? this.details.read() : null;
    return { answers: this.questions.answers, comment: this.comment.value, info };
  }

  // Answers may come back out of order, and only that to the last question holds.
  async check() {
    const asked = send(`${this.#review.url}/signing/check`, this.#draft);
    this.#latestCheck = asked;
    const answer = await asked;
    if (asked === this.#latestCheck) {
      this.checks.show(answer);
    }
  }

  #layout(last) {
    const { text } = this.#review.state;
    const check = showingErrors(() => this.check());
    const patient = element(
      "details",
      { open: Boolean(last), onchange: check },
      element("summary", {}, "Patient and specimen"),
      element("div", { class: "inputs" }, this.details.elements),
    );
    const answers = element(
      "div",
      { onchange: check },
      this.questions.conclusion,
      element("div", { class: "inputs" }, this.questions.others),
    );
    const context = element(
      "div",
      { class: "context" },
      last && hint(`This will supersede version ${last.number}, and say what changed. That version is kept.`),
      this.checks.elements,
      element("h3", {}, "Signature"),
      labelled("Comment", this.comment),
      element(
        "div",
        { class: "inputs" },
        labelled("Your name", this.name),
        labelled("Language of the report", this.language),
      ),
      patient,
    );
    // The same request signs once, however often it is sent. A changed form is another request.
    const oninput = () => {
      this.#request = crypto.randomUUID();
    };
    return [hint(text.identity), element("div", { class: "signing", oninput }, answers, context)];
  }
}

/** `signal` is aborted when the case is left. */
export async function askToSign(review, signal) {
  await review.queue.idle();
  await review.seen.store();
  const offered = await get(`${review.url}/signing`);
  if (signal.aborted || document.querySelector("dialog[open]")) {
    return;
  }
  const form = new SigningForm(review, offered);
  const title = offered.last ? "Amend the report" : "Sign the report";
  openFormDialog({ title, content: form.element, action: "Sign", submit: () => form.sign(), wide: true });
  if (offered.last) {
    await form.check();
  }
}
