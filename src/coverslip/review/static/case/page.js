// A case's page: the gallery or a field, beside the report as it now stands.
import { caseUrl, get } from "../common/api.js";
import { element, fill } from "../common/dom.js";
import { listenToKeys } from "../common/keys.js";
import { showError, showingErrors, showNotice } from "../common/messages.js";
import { button, hint, statusBadge } from "../common/widgets.js";
import { Gallery } from "../gallery/gallery.js";
import { ByClass } from "../gallery/listing.js";
import { askToSign } from "../signing/dialog.js";
import { BySimilarity } from "../similar/listing.js";
import { LookAlikes } from "../similar/look-alikes.js";
import { neighboursOf } from "../similar/neighbours.js";
import { Viewer } from "../viewer/viewer.js";
import { showHelp } from "./help.js";
import { reportPanel } from "./panel.js";
import { Review } from "./review.js";
import { describeStep } from "./steps.js";

class CasePage {
  #stage = element("div", { class: "stage" });
  #bar = element("header", { class: "top-bar" });
  #saving = element("span", { id: "saving" });
  #missing = element("p", { class: "caution", id: "missing" });
  #commands = {
    g: () => this.review.onlyMaps || this.show(this.#similar ?? this.gallery),
    f: () => this.show(this.viewer),
    z: () => this.review.undo(),
    Z: () => this.review.redo(),
    s: showingErrors(() => this.#askToSign()),
    "?": showHelp,
  };
  #address;
  #view;
  #similar = null; // the gallery of "More like this", until she leaves it
  #lookAlikes;
  #signal;
  #awaitsDialog = false;

  constructor(id, review, signal) {
    this.review = review;
    this.#signal = signal;
    this.#address = `#/case/${encodeURIComponent(id)}`;
    this.viewer = new Viewer(review, this);
    this.gallery = new Gallery(review, new ByClass(review), this);
    this.#lookAlikes = new LookAlikes(review, () => this.#view.focus());
    const middle = element("div", { class: "middle" }, this.#missing, this.#stage);
    this.element = element("div", { class: "case" }, this.#bar, middle, reportPanel(review), this.#lookAlikes.element);
    review.addEventListener("change", () => this.#draw());
    review.addEventListener("busy", () => fill(this.#saving, review.pending > 0 && "Saving…"));
    review.addEventListener("step", ({ detail }) => this.#showStep(detail));
    addEventListener("beforeunload", (event) => review.pending > 0 && event.preventDefault(), { signal });
    review.seen.watch(() => this.#view.inSight(), signal);
    listenToKeys((key, event) => this.#press(key, event), signal);
  }

  /** `prepare` is called once the view has its size. */
  show(view, prepare) {
    this.#view = view;
    fill(this.#stage, view.element);
    prepare?.();
    this.#draw();
    view.focus();
    this.keepPlace();
  }

  open(field, object) {
    // With a drawing tool still in hand, the second click of a double click would draw.
    this.viewer.take("select");
    this.show(this.viewer, () => this.viewer.open(field, object));
  }

  async findSimilar(examples) {
    const { review } = this;
    if (!review.hasEmbeddings) {
      showError("The model of this case does not tell which cells look alike.");
      return;
    }
    const leave = () => {
      this.#similar = null;
      this.show(this.gallery);
    };
    try {
      const similar = (await neighboursOf(review, examples)).map(({ object }) => object);
      this.#similar = new Gallery(review, new BySimilarity(examples, similar, leave), this);
      this.show(this.#similar);
    } catch (error) {
      showError(error.message);
    }
  }

  async #askToSign() {
    this.#awaitsDialog = true;
    try {
      await askToSign(this.review, this.#signal);
    } finally {
      this.#awaitsDialog = false;
    }
  }

  #press(key, event) {
    // What is typed now is meant for the dialog, and must not give classes.
    if (this.#awaitsDialog) {
      return false;
    }
    const command = this.#commands[key];
    if (!command) {
      return this.#lookAlikes.press(key) || this.#view.press(key, event);
    }
    command();
    return true;
  }

  // The address names the field, so that a reload comes back to it.
  keepPlace() {
    const address = this.#view === this.viewer ? `${this.#address}/${this.viewer.field.number}` : this.#address;
    const isOwn = `${location.hash}/`.startsWith(`${this.#address}/`);
    if (this.element.isConnected && isOwn && location.hash !== address) {
      history.replaceState(null, "", address);
    }
  }

  #showStep(step) {
    showNotice(describeStep(this.review, step));
    const [{ field, id, map } = {}] = step.changes;
    // A slide's map shows from afar too, and a gallery has none.
    if (field && !(map && (this.review.slide || this.#view !== this.viewer))) {
      this.#view.reveal(field, field.objects.get(id));
    }
  }

  #draw() {
    const { state, slide } = this.review;
    const command = (text, key, attributes) => button(text, this.#commands[key], { shortcut: key, ...attributes });
    const tabs = [
      !this.review.onlyMaps && command("Gallery", "g", { pressed: this.#view !== this.viewer }),
      command(slide ? "Slide" : "Fields", "f", { pressed: this.#view === this.viewer }),
    ];
    const patient = [state.info.patient_name, state.info.patient_id, state.text.title];
    const title = element(
      "h1",
      { title: state.text.identity },
      state.text.case,
      element("small", {}, patient.filter(Boolean).join(" · ")),
    );
    fill(
      this.#bar,
      element("a", { href: "#/", "aria-label": "Cases" }, "‹ Cases"),
      element("div", { class: "tabs" }, tabs),
      title,
      this.#saving,
      command("Undo", "z", { disabled: !state.can_undo, repeats: true }),
      command("Redo", "Z", { disabled: !state.can_redo, repeats: true, shortcut: "⇧z" }),
      command("Keys", "?"),
      element("span", { id: "status" }, statusBadge(state.status)),
      command(state.signatures.length > 0 ? "Amend…" : "Sign…", "s", { class: "primary" }),
    );
    fill(this.#missing, state.missing);
    this.#view.draw();
  }
}

export async function showCase(page, signal, id, fieldNumber) {
  fill(page, hint("Opening the case…"));
  const review = new Review(id, await get(caseUrl(id)));
  if (signal.aborted) {
    return;
  }
  const casePage = new CasePage(id, review, signal);
  document.title = `${review.state.text.case} · coverslip`;
  fill(page, casePage.element);
  const field = review.fields[fieldNumber - 1];
  if (field) {
    casePage.open(field);
  } else {
    casePage.show(review.onlyMaps ? casePage.viewer : casePage.gallery);
  }
}
