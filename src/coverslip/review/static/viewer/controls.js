// The buttons around the viewer's picture. They keep their size, so that nothing moves the picture.
import { classButtons, paletteGroup } from "../case/palette.js";
import { element, fill } from "../common/dom.js";
import { number, percent } from "../common/format.js";
import { clamp } from "../common/shapes.js";
import { button, labelled, swatch } from "../common/widgets.js";
import { giveClass, TOOL_KEYS } from "./commands.js";

const TOOL_NAMES = { select: "Select", box: "Box", point: "Point", outline: "Outline" };

function fieldNotes(field) {
  if (field.included) {
    return "included" in field.choices && field.notes.length > 0 ? "Counted by your choice." : field.notes.join(" ");
  }
  return [field.unsettled ? "Not counted." : "Left out by you.", ...field.notes].join(" ");
}

export class Controls {
  #viewer;
  #buttons = element("div");
  #toolbar = element("div", { class: "toolbar" });
  #notes = element("p", { id: "notes" });
  #search = element("span", { id: "search", class: "soft" });
  #drawnFor;

  constructor(viewer) {
    this.#viewer = viewer;
    const sliders = paletteGroup("Picture", [this.#slider("Brightness"), this.#slider("Contrast")]);
    const palette = element("div", { class: "palette" }, this.#buttons, sliders);
    viewer.screen.element.append(this.#notes);
    this.element = element("div", { class: "view" }, palette, this.#toolbar, viewer.screen.element);
  }

  /** `remark` is about the objects that are not drawn. */
  draw(remark) {
    const { review, field, tool, selectTool, label, wantsMap, showsMarks, screen } = this.#viewer;
    const chances = Object.entries(field.probabilities).map(([name, chance]) => `${name} ${percent(chance)}`);
    const notes = [fieldNotes(field), chances.length > 0 && `The model gave: ${chances.join(", ")}.`, remark];
    fill(this.#notes, notes.filter(Boolean).join(" "));
    this.#notes.classList.toggle("caution", !field.included);
    fill(this.#search, this.#viewer.search.remark);
    // A button that is replaced under the pointer loses its click.
    const selected = [selectTool.selected?.label, selectTool.holdsWhole];
    const state = [
      review.state.revision,
      field.key,
      tool.kind,
      tool.label,
      this.#viewer.regions.shown,
      selected,
      label,
      wantsMap,
      showsMarks,
      screen.backdrop.heatMap?.shown,
    ].join();
    if (state !== this.#drawnFor) {
      this.#drawnFor = state;
      fill(this.#toolbar, this.#fieldButtons());
      fill(
        this.#buttons,
        !review.onlyMaps && this.#classButtons(),
        review.map && this.#mapButtons(),
        this.#toolButtons(),
      );
    }
  }

  #button(text, key, attributes) {
    const press = () => {
      this.#viewer.press(key);
      this.#viewer.focus();
    };
    return button(text, press, { shortcut: key, ...attributes });
  }

  #fieldButtons() {
    const { review, field } = this.#viewer;
    const turn = (text, key, name) =>
      this.#button(text, key, { "aria-label": name, title: `${name} (${key})`, shortcut: null, repeats: true });
    const readable = !field.isUnreadable;
    return [
      turn("‹", "[", "Previous field"),
      this.#numberInput(),
      element("span", { class: "soft" }, `of ${number(review.fields.length)}`),
      turn("›", "]", "Next field"),
      element("span", { id: "field", class: "grow", title: field.name }, field.name),
      this.#search,
      field.unsettled && this.#button("Leave out", "l"),
      readable && this.#button(field.included ? "Leave out" : "Bring back", "e"),
      readable && this.#button("Fully reviewed", "r", { pressed: Boolean(field.choices.reviewed) }),
      readable && this.#button("Reviewed, next", "n"),
    ];
  }

  #numberInput() {
    const viewer = this.#viewer;
    const { fields } = viewer.review;
    const onkeydown = ({ key, target }) => {
      const wanted = key === "Enter" ? clamp(Math.round(target.value), 1, fields.length) : viewer.field.number;
      if (key === "Enter" || key === "Escape") {
        target.value = wanted;
        viewer.focus();
      }
      if (key === "Enter") {
        viewer.open(fields[wanted - 1]);
      }
    };
    const onblur = ({ target }) => {
      target.value = viewer.field.number;
    };
    return element("input", {
      type: "number",
      "aria-label": "Field number",
      value: viewer.field.number,
      onkeydown,
      onblur,
    });
  }

  #classButtons() {
    const viewer = this.#viewer;
    const { review, field, selectTool } = viewer;
    const give = (name) => {
      giveClass(viewer, name);
      viewer.draw();
      viewer.focus();
    };
    const current = review.labelsFields ? field.label : (selectTool.selected?.label ?? viewer.label);
    return paletteGroup("Give a class", [
      classButtons(review, give, current),
      !review.labelsFields && this.#button("Reject", "x"),
    ]);
  }

  #mapButtons() {
    const viewer = this.#viewer;
    const { review, tool, regions } = viewer;
    const take = (name) => {
      viewer.takeRegionTool(name);
      viewer.draw();
      viewer.focus();
    };
    const drawing = review.map.classNames.map((name, index) =>
      button([swatch(review.map.colors[name]), `Draw ${name}`], () => take(name), {
        shortcut: index === 0 ? "d" : null,
        pressed: tool.label === name,
      }),
    );
    const title = "Click a region, or drag around a part of one";
    return paletteGroup("Map", [
      drawing,
      this.#button("Remove", "D", { pressed: tool.label === null, title, shortcut: "⇧d" }),
      review.onlyMaps && this.#button("Pan", "v", { pressed: tool.kind === "select" }),
      this.#button("Hide map", "T", { pressed: !regions.shown, shortcut: "⇧t" }),
    ]);
  }

  #toolButtons() {
    const { review, tool, selectTool, hasMap, wantsMap, showsMarks, screen } = this.#viewer;
    const tools = Object.entries(TOOL_KEYS).map(([key, kind]) =>
      this.#button(TOOL_NAMES[kind], key, { pressed: kind === tool.kind }),
    );
    const drawing = [...tools, this.#button("Move", "m", { pressed: selectTool.holdsWhole })];
    const hasObjects = !review.labelsFields && !review.onlyMaps;
    const views = [
      hasObjects && this.#button("Hide marks", "M", { pressed: !showsMarks, shortcut: "⇧m" }),
      hasMap && this.#button("Model's map", "c", { pressed: wantsMap }),
      review.slide && this.#button("Whole slide", "a"),
      review.slide && this.#button("Heat map", "H", { pressed: screen.backdrop.heatMap.shown, shortcut: "⇧h" }),
    ].filter(Boolean);
    const searches = [
      this.#button("Next view", "Next", { shortcut: "Space", title: "Go through every field at this zoom" }),
      review.hasEmbeddings && this.#button("More like this", "/"),
    ];
    return [
      paletteGroup("Search", searches),
      hasObjects && paletteGroup("Tools", element("div", { class: "tools" }, drawing)),
      views.length > 0 && paletteGroup("View", views),
    ];
  }

  // A double click puts it back.
  #slider(text) {
    const adjust = () => this.#viewer.screen.adjust(text.toLowerCase(), slider.value);
    const ondblclick = () => {
      slider.value = 1;
      adjust();
    };
    const range = { type: "range", min: 0.4, max: 1.6, step: 0.05, value: 1 };
    const slider = element("input", { ...range, oninput: adjust, ondblclick, onpointerup: () => this.#viewer.focus() });
    return labelled(text, slider);
  }
}
