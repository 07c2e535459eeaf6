// The assay's questions to its signer. The first is her conclusion, and the others offer only what goes with that.
import { element } from "../common/dom.js";
import { checkbox, labelled, options } from "../common/widgets.js";

function suits({ only_with: onlyWith, not_with: notWith }, conclusion) {
  return !notWith.includes(conclusion) && (onlyWith.length === 0 || onlyWith.includes(conclusion));
}

function choiceList({ key, label, choices, required, multiple }, chosen) {
  const type = multiple ? "checkbox" : "radio";
  const boxes = choices.map(({ code, text }) =>
    checkbox(text, { type, name: key, value: code, checked: chosen.includes(code), required: required && !multiple }),
  );
  return element("fieldset", {}, element("legend", {}, label), boxes);
}

function menu({ key, label, choices, required }, [chosen]) {
  const pairs = [["", ""], ...choices.map(({ code, text }) => [code, text])];
  return labelled(label, element("select", { name: key, required }, options(pairs, chosen)));
}

export class Questions {
  #parts;

  /** `answers` are the codes to start from, by the key of their question. */
  constructor(questions, answers = {}) {
    this.#parts = questions.map((question, index) => {
      const build = index === 0 || question.multiple ? choiceList : menu;
      return { question, node: build(question, answers[question.key] ?? []) };
    });
    const [conclusion, ...others] = this.#parts.map(({ node }) => node);
    this.conclusion = conclusion;
    this.others = others;
    conclusion.classList.add("conclusions");
    conclusion.addEventListener("input", () => this.#offerWhatSuits());
    this.#offerWhatSuits();
  }

  get answers() {
    const chosen = (node) => [...node.querySelectorAll(":checked:enabled")].map(({ value }) => value).filter(Boolean);
    return Object.fromEntries(this.#parts.map(({ question, node }) => [question.key, chosen(node)]));
  }

  #offerWhatSuits() {
    const conclusion = this.conclusion.querySelector(":checked")?.value;
    for (const { question, node } of this.#parts.slice(1)) {
      const suitable = question.choices.filter((choice) => suits(choice, conclusion)).map(({ code }) => code);
      for (const choice of node.querySelectorAll("input, option:not([value=''])")) {
        choice.disabled = !suitable.includes(choice.value);
        if (choice.disabled) {
          choice[choice.matches("option") ? "selected" : "checked"] = false;
        }
      }
      node.hidden = suitable.length === 0;
      node.querySelector("select")?.toggleAttribute("disabled", node.hidden);
    }
  }
}
