// One field or a whole slide, with its objects. It keeps the field that the keys act on, and lets no edit go unseen.
import { fill } from "../common/dom.js";
import { showError } from "../common/messages.js";
import { area, center, clamp, contains, distance, grown, intersection, intersects } from "../common/shapes.js";
import { Camera } from "./camera.js";
import { pressInViewer } from "./commands.js";
import { Controls } from "./controls.js";
import { DrawingTool } from "./drawing-tool.js";
import { FieldSearch } from "./field-search.js";
import { Gestures } from "./gestures.js";
import { inDrawingOrder, mark } from "./marks.js";
import { RegionLayer } from "./region-layer.js";
import { RegionTool } from "./region-tool.js";
import { Screen } from "./screen.js";
import { SelectTool } from "./select-tool.js";

const MAX_ZOOM = 24; // of a field that fills the view
const NEARLY_ALL = 0.8;
const ALL = 0.99;
const MOST_MARKS = 1500;
// A slide's field, in screen pixels: from when it can be judged and shows its objects, and from when it names them.
const CLOSE = 220;
const NAMED = 500;

export class Viewer {
  /** Whether a classified field shows what the model went by. */
  wantsMap = false;
  /** Without them, the cells are seen bare. */
  showsMarks = true;
  /** The class of what is drawn next. */
  label;
  #drawn = new Map(); // the objects on the screen, by key
  #frame = null;

  /** `page` has `findSimilar(objects)`, and `keepPlace()` for when the field may have changed. */
  constructor(review, page) {
    this.review = review;
    this.page = page;
    this.label = review.classNames[0];
    this.screen = new Screen(review, () => this.#drawSoon());
    this.camera = new Camera(this.screen.element);
    this.regions = new RegionLayer(review);
    this.selectTool = new SelectTool(this);
    this.tool = this.selectTool;
    this.search = new FieldSearch(this);
    this.controls = new Controls(this);
    this.element = this.controls.element;
    this.gestures = new Gestures(this.screen.svg, this);
    this.field = review.fields.find((field) => !field.isUnreadable) ?? review.fields[0];
    this.camera.bounds = this.field.bounds;
    this.camera.showAll();
  }

  /** Whether the field is large enough on the screen to be judged. */
  get close() {
    const { slide, fields } = this.review;
    const isOnField = this.camera.zoom > 1 || fields.length === 1;
    return !slide || (isOnField && slide.side / this.camera.unit > CLOSE);
  }

  get hasMap() {
    return this.review.labelsFields && (this.review.slide?.mapped.includes(this.field.id) ?? true);
  }

  /** Whether most of the field is on the screen, or most of the screen is the field. */
  get fieldInView() {
    const { view } = this.camera;
    return (
      area(intersection(this.field.box, view)) > Math.min(area(this.field.box), area(view)) / 2 || !this.review.slide
    );
  }

  /** Whether the cells can be made out: the picture has come, is large enough, and is not under the model's map. */
  get showsSpecimen() {
    return this.screen.ready && this.close && !(this.wantsMap && this.hasMap);
  }

  get showsWholeField() {
    const { box } = this.field;
    return this.close && area(intersection(box, this.camera.view)) > ALL * area(box);
  }

  // The zoom at which the field fills the view. On a slide its neighbours show a little.
  get #fieldZoom() {
    return this.review.slide ? Math.max(0.94 * this.camera.zoomToFit(this.field.box), 1.01) : 1;
  }

  focus() {
    this.screen.svg.focus({ preventScroll: true });
  }

  goTo(field) {
    this.gestures.cancel();
    this.field = field;
    this.camera.bounds = field.bounds;
    this.camera.lookAt(center(field.box), this.#fieldZoom);
    this.tool.reset();
    // Until it is painted, the picture may be another field's.
    this.screen.ready = false;
  }

  open(field, object) {
    this.goTo(field);
    if (object) {
      this.take("select");
      this.selectTool.select(object);
      this.camera.lookAt(center(object.box), 2.5 * this.camera.zoom);
    }
    this.draw();
  }

  /** The keys of the objects that show, and of the field if nearly all of it does. */
  inSight() {
    if (!this.showsSpecimen) {
      return [];
    }
    const { field } = this;
    const { view } = this.camera;
    const keys = [...this.#drawn.values()].filter(({ box }) => contains(view, center(box))).map(({ key }) => key);
    return area(intersection(field.box, view)) > NEARLY_ALL * area(field.box) ? [...keys, field.key] : keys;
  }

  /** Shows what an undo has changed, unless it already shows. */
  reveal(field, object) {
    const shows = object ? this.showsMarks && intersects(object.box, this.camera.view) : this.fieldInView;
    if (field !== this.field || !shows || !this.close) {
      this.open(field, object);
    }
  }

  /** `kind` is "select", "box", "point" or "outline". */
  take(kind) {
    this.showsMarks = true;
    this.gestures.cancel();
    this.selectTool.reset();
    this.tool = kind === "select" ? this.selectTool : new DrawingTool(this, kind);
  }

  /** The tool that draws the class `label` on the map, or with null removes from it. */
  takeRegionTool(label) {
    this.take("select");
    this.regions.shown = true;
    this.tool = new RegionTool(this, label);
  }

  toggleMarks() {
    const shown = this.showsMarks;
    this.take("select");
    this.showsMarks = !shown;
  }

  /** Undefined on bare glass. A slide's classified fields overlap a little. */
  fieldAt(point) {
    const fields = this.review.slide ? this.review.fields : [this.field];
    const offCenter = (field) => distance(center(field.box), point);
    return fields.filter(({ box }) => contains(box, point)).sort((a, b) => offCenter(a) - offCenter(b))[0];
  }

  /** The field at this place becomes the one that the keys act on. */
  frame(point) {
    this.field = this.fieldAt(point) ?? this.field;
  }

  /**
   * Whether an edit may go ahead, of something in `field` that is or is not `inView`.
   * If it cannot be seen, it is brought into view in place of being changed.
   */
  requireSight(field, inView, object) {
    if (!inView || !this.close) {
      this.open(field, object);
      showError("Nothing was changed, because that was too small or out of sight. Look at it, and do it again.");
      return false;
    }
    if (!this.screen.ready) {
      showError("Nothing was changed, because the picture has not loaded.");
    }
    return this.screen.ready;
  }

  panBy(shift) {
    this.camera.panBy(shift);
    this.#follow(this.camera.center);
  }

  zoomBy(factor, fixed) {
    this.camera.zoomAround(fixed, clamp(this.camera.zoom * factor, 1, MAX_ZOOM * this.#fieldZoom));
    this.#follow(fixed);
  }

  /** Returns whether the key has a use here. */
  press(key, event = {}) {
    const used = pressInViewer(this, key, event);
    if (used) {
      this.draw();
    }
    return used;
  }

  tap(event) {
    const object = this.#drawn.get(event.target.closest("[data-key]")?.dataset.key);
    this.tool.tap(this.camera.pointAt(event), object);
    this.draw();
  }

  doubleTap() {
    this.press("Enter");
  }

  hover(event) {
    if (this.tool.hover) {
      this.tool.hover(this.camera.pointAt(event));
      this.#drawSoon();
    }
  }

  zoom(factor, event) {
    this.zoomBy(factor, this.camera.pointAt(event));
    this.#drawSoon();
  }

  beginDrag(down) {
    const start = this.camera.pointAt(down);
    const pan = { move: ([x, y]) => this.panBy([start[0] - x, start[1] - y]) };
    const drag = this.tool.beginDrag(start, down.target) ?? pan;
    const move = (event) => {
      drag.move(this.camera.pointAt(event));
      this.#drawSoon();
    };
    const end = () => {
      drag.end?.();
      this.draw();
    };
    return { move, end, cancel: () => drag.cancel?.() };
  }

  draw() {
    if (!this.element.isConnected) {
      return;
    }
    const { screen, camera, field } = this;
    screen.paint(camera, { field, close: this.close, showsMap: this.wantsMap && this.hasMap });
    screen.svg.dataset.tool = this.tool.kind;
    // A slide's coarser tiles stand in meanwhile, but a photograph has nothing to lay its marks on.
    const hasPicture = screen.ready || Boolean(this.review.slide);
    const { objects, remark } = hasPicture ? this.#objectsInView() : { objects: [] };
    this.#drawn = new Map(objects.map((object) => [object.key, object]));
    const regions = hasPicture && this.showsMarks && this.regions.drawing(field);
    const showsTool = hasPicture && (this.close || this.tool.kind === "region");
    fill(screen.svg, regions, this.#marks(objects), showsTool && this.tool.overlay(camera.unit));
    this.controls.draw(remark);
    this.page.keepPlace();
  }

  #drawSoon() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      this.draw();
    });
  }

  // From close by, the frame stays on its field while any of that shows: work on a border cell must not move it.
  #follow(point) {
    if (!this.close || !intersects(this.field.box, this.camera.view)) {
      this.frame(point);
    }
  }

  #objectsInView() {
    const { review, camera, field } = this;
    if (!this.close) {
      return { objects: [], remark: !review.labelsFields && !review.onlyMaps && "Zoom in for the objects." };
    }
    if (!this.showsMarks) {
      return { objects: [], remark: "The marks are hidden." };
    }
    const view = grown(camera.view, 20 * camera.unit);
    const inView = (fields) => fields.flatMap(({ marked }) => marked).filter(({ box }) => intersects(box, view));
    const objects = inView(review.fieldsNear(field, view));
    if (review.slide && objects.length > MOST_MARKS) {
      return { objects: inView([field]), remark: "Only the framed field's objects are drawn. Zoom in for all." };
    }
    return { objects };
  }

  #marks(objects) {
    const { review, camera, selectTool } = this;
    const { unit } = camera;
    const top = camera.view[1];
    let naming = camera.zoom > 2 * this.#fieldZoom ? "full" : "short";
    if (review.slide && review.slide.side / unit <= NAMED) {
      naming = null;
    }
    const unflagged = review.classNames.filter((name) => !review.flagged.includes(name));
    const onlyUnflagged = unflagged.length === 1 && unflagged[0];
    return inDrawingOrder(objects).map((object) => {
      const selected = object === selectTool.selected;
      // From afar, the names of what matters least would hide the cells.
      const isMinor = naming === "short" && (object.candidate || object.label === onlyUnflagged);
      const ownNaming = isMinor ? null : naming;
      const looks = { color: review.colors[object.label], unit, top, selected, naming: selected ? "full" : ownNaming };
      return mark(object, selectTool.shapeOf(object), looks);
    });
  }
}
