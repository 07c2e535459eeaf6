// What each key does in the viewer. Its buttons press these keys.
import { classOfKey } from "../case/palette.js";
import { ARROWS, DELETE_KEYS } from "../common/keys.js";
import { showError, showNotice } from "../common/messages.js";
import { center, height, width } from "../common/shapes.js";

export const TOOL_KEYS = { v: "select", b: "box", p: "point", o: "outline" };

function turn(viewer, step) {
  const next = viewer.review.fields[viewer.field.number - 1 + step];
  viewer.goTo(next ?? viewer.field);
  if (!next) {
    showNotice(`This is the ${step > 0 ? "last" : "first"} field.`);
  }
}

function zoom(viewer, factor) {
  const { selected } = viewer.selectTool;
  viewer.zoomBy(factor, selected ? center(selected.box) : viewer.camera.center);
}

/** Returns whether it was sent. */
function choose(viewer, choices) {
  const { field, review } = viewer;
  if (field.isUnreadable && choices.included !== false) {
    showError("That field could not be read, so it can only be left out.");
    return false;
  }
  const allowed = field.isUnreadable || viewer.requireSight(field, viewer.fieldInView);
  if (allowed) {
    review.choose([field], choices);
  }
  return allowed;
}

/** To the field, or to the selected object and what is drawn next. Null rejects. */
export function giveClass(viewer, label) {
  const { review, selectTool } = viewer;
  viewer.label = label ?? viewer.label;
  if (review.labelsFields) {
    choose(viewer, label ? { label, included: true, reviewed: true } : { included: false });
  } else if (selectTool.selected && selectTool.requireSight()) {
    review.correct([selectTool.selected], label);
  }
}

function selectNext(viewer, step) {
  if (viewer.tool !== viewer.selectTool || !viewer.showsMarks) {
    viewer.take("select");
  }
  viewer.selectTool.selectNext(step);
}

function findSimilar(viewer) {
  const { selected } = viewer.selectTool;
  if (selected) {
    viewer.page.findSimilar([selected]);
  } else {
    showError("First select the cell that the others are to look like.");
  }
}

function drawNextClass(viewer) {
  const names = viewer.review.map.classNames;
  viewer.takeRegionTool(names[(names.indexOf(viewer.tool.label) + 1) % names.length]);
}

const EVERYWHERE = {
  "]": (viewer) => turn(viewer, 1),
  PageDown: (viewer) => turn(viewer, 1),
  "[": (viewer) => turn(viewer, -1),
  PageUp: (viewer) => turn(viewer, -1),
  "+": (viewer) => zoom(viewer, 1.5),
  "=": (viewer) => zoom(viewer, 1.5),
  "-": (viewer) => zoom(viewer, 1 / 1.5),
  e: (viewer) => choose(viewer, { included: !viewer.field.included }),
  l: (viewer) => choose(viewer, { included: false }),
  r: (viewer) => choose(viewer, { reviewed: !viewer.field.choices.reviewed }),
  n: (viewer) => choose(viewer, { reviewed: true }) && turn(viewer, 1),
  Enter: (viewer) => viewer.tool.confirm(),
  Next: (viewer) => viewer.search.step(1), // its button, since a drawing tool may take Space
};
const ON_A_SLIDE = {
  a: (viewer) => viewer.camera.showAll(),
  H: ({ screen }) => {
    screen.backdrop.heatMap.shown = !screen.backdrop.heatMap.shown;
  },
};
const WITH_OBJECTS = {
  ".": (viewer) => selectNext(viewer, 1),
  ",": (viewer) => selectNext(viewer, -1),
  "/": findSimilar,
  M: (viewer) => viewer.toggleMarks(),
  Escape: (viewer) => viewer.take("select"),
  ...Object.fromEntries(Object.entries(TOOL_KEYS).map(([key, kind]) => [key, (viewer) => viewer.take(kind)])),
};
const WITH_A_MAP = {
  d: drawNextClass,
  D: (viewer) => viewer.takeRegionTool(null),
  T: ({ regions }) => {
    regions.shown = !regions.shown;
  },
  v: (viewer) => viewer.take("select"),
  Escape: (viewer) => viewer.take("select"),
};
const WITH_LABELLED_FIELDS = {
  c: (viewer) => {
    viewer.wantsMap = !viewer.wantsMap;
  },
};

function commandsFor(review) {
  return {
    ...EVERYWHERE,
    ...(review.slide && ON_A_SLIDE),
    ...(!review.onlyMaps && (review.labelsFields ? WITH_LABELLED_FIELDS : WITH_OBJECTS)),
    ...(review.map && WITH_A_MAP),
  };
}

/** Returns whether the key has a use here. */
export function pressInViewer(viewer, key, { shiftKey, repeat }) {
  const { review, camera } = viewer;
  const commands = commandsFor(review);
  const name = classOfKey(review, key);
  if (key in ARROWS) {
    const step = Math.max(width(camera.bounds), height(camera.bounds)) / camera.zoom / (shiftKey ? 25 : 250);
    viewer.tool.nudge(
      ARROWS[key].map((direction) => direction * step),
      repeat,
    );
  } else if (key in commands) {
    commands[key](viewer);
  } else if (name || DELETE_KEYS.includes(key)) {
    giveClass(viewer, name ?? null);
  } else if (key === " " && !viewer.tool.takesSpace) {
    viewer.search.step(shiftKey ? -1 : 1);
  } else {
    return viewer.tool.press(key);
  }
  return true;
}
