// What lies under the objects in a case of photographs: the field's own picture, and never another's.
import { Pictures } from "./pictures.js";

export class Photographs {
  #review;

  constructor(review, arrived) {
    this.#review = review;
    this.pictures = new Pictures(4, arrived);
  }

  /** Returns whether the picture is `ready`, and any `error`. */
  paint(context, { field, place, showsMap }) {
    if (field.isUnreadable) {
      return { ready: false };
    }
    const review = this.#review;
    const url = review.pictureUrl(field, showsMap ? "evidence" : "full");
    const status = this.pictures.want([url]);
    if (status.ready) {
      context.drawImage(this.pictures.get(url), ...place(field.box));
      const next = review.fields[field.number];
      this.pictures.want(next && !next.isUnreadable ? [review.pictureUrl(next, "full")] : []);
    }
    return status;
  }
}
