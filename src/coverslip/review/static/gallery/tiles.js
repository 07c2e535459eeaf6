// The gallery's pictures. Each is made once, and is fetched only when it comes near the screen.
import { element } from "../common/dom.js";
import { center, grown, height, intersection, width } from "../common/shapes.js";

// A flagged cell is judged against its surroundings, so its picture is this many times as wide as its nucleus.
const WITH_SURROUNDINGS = 3;

export function hasPicture(tile) {
  return tile.querySelector("img").naturalWidth > 0;
}

export class Tiles {
  #review;
  #made = new Map();
  // A browser's own lazy loading reaches several screens ahead, and each cut-out is a read of the slide.
  #observer;

  /** Without a `scroller`, it is the window that they must come near. */
  constructor(review, scroller) {
    this.#review = review;
    this.#observer = new IntersectionObserver((entries) => this.#load(entries), {
      root: scroller,
      rootMargin: "150px",
    });
  }

  /** `named` puts the item's class on it, in place of its score. */
  ofItem(item, named) {
    const looks = JSON.stringify([item.label, item.box, item.edited, named]);
    return this.#cached(item.key, looks, () => this.#itemTile(item, named));
  }

  ofField(field, onclick) {
    return this.#cached(`whole ${field.key}`, "", () => {
      const url = this.#review.slide
        ? this.#review.cutOutUrl(field.box, 192)
        : this.#review.pictureUrl(field, "preview");
      const picture = element("img", { "data-src": !field.isUnreadable && url, alt: "" });
      const name = element("b", {}, `${field.number}: ${field.name}`);
      const notes = field.notes.join(" ");
      return element("button", { type: "button", onclick, title: notes }, picture, name, element("small", {}, notes));
    });
  }

  /** Asks again for a picture that failed. */
  retry(tile) {
    if (tile.querySelector("img").complete) {
      this.#observer.observe(tile);
    }
  }

  #cached(key, looks, make) {
    const known = this.#made.get(key);
    if (known?.looks === looks) {
      return known.tile;
    }
    if (known) {
      this.#observer.unobserve(known.tile);
    }
    const tile = make();
    this.#observer.observe(tile);
    this.#made.set(key, { looks, tile });
    return tile;
  }

  #load(entries) {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      const picture = target.querySelector("img");
      if (picture.dataset.src) {
        picture.src = picture.dataset.src;
      }
      this.#observer.unobserve(target);
    }
  }

  #itemTile(item, named) {
    const review = this.#review;
    const withSurroundings = review.flagged.length > 0 && !item.polygon && !review.labelsFields;
    const figure = review.screens ? item.suspicion : item.score;
    const unnamed = item.edited ? "✓" : figure.toFixed(2);
    const caption = named ? `${item.label ?? "rejected"} ${item.edited ? "✓" : ""}` : unnamed;
    const attributes = {
      class: item.candidate ? "tile candidate" : "tile",
      role: "option",
      tabindex: -1,
      "data-key": item.key,
      title: `${item.label ?? "rejected"}, field ${item.field.number}: ${item.field.name}`,
    };
    const picture = this.#picture(item, withSurroundings ? WITH_SURROUNDINGS : 1.2);
    return element("div", attributes, picture, withSurroundings && element("i"), element("span", {}, caption));
  }

  // The image is placed so that a square around the item fills the tile.
  #picture({ field, box }, widening) {
    const review = this.#review;
    const smallest = Math.min(width(field.box), height(field.box)) / 20;
    const side = Math.max(width(box), height(box), smallest) * (review.labelsFields ? 1 : widening);
    const square = grown([...center(box), ...center(box)], side / 2);
    let part = field.bounds;
    let url = review.pictureUrl(field, "preview");
    if (review.slide) {
      part = intersection(grown(square, 1).map(Math.round), review.labelsFields ? field.box : field.bounds);
      url = review.cutOutUrl(part, review.labelsFields ? 384 : 160);
    }
    const share = (length) => `${(100 * length) / side}%`;
    const style = { width: share(width(part)), left: share(part[0] - square[0]), top: share(part[1] - square[1]) };
    return element("img", { "data-src": url, decoding: "async", alt: "", style });
  }
}
