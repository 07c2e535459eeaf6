// What lies under the objects on a slide: its pixels, the heat map, and its fields.
import { center, clamp, distance, intersection, intersects } from "../common/shapes.js";
import { paintFieldGrid } from "./field-grid.js";
import { HeatMap } from "./heat-map.js";
import { Pictures } from "./pictures.js";

export class Slide {
  #review;

  constructor(review, arrived) {
    this.#review = review;
    this.pictures = new Pictures(160, arrived);
    this.heatMap = new HeatMap(review, arrived);
  }

  /** Returns whether the slide's pixels are `ready`, any `error`, whether more is `coming`, and a `legend`. */
  paint(context, scene) {
    const review = this.#review;
    const fields = review.fields.filter(({ box }) => intersects(box, scene.view));
    const status = this.#paintTiles(context, scene);
    const mapUrl = review.pictureUrl(scene.field, "evidence");
    if (scene.showsMap && this.pictures.want([mapUrl]).ready) {
      context.drawImage(this.pictures.get(mapUrl), ...scene.place(scene.field.box));
    }
    // From close by, the heat map would hide the cells.
    const heated = this.heatMap.shown && !scene.close;
    if (heated) {
      this.heatMap.paint(context, fields, scene);
    }
    paintFieldGrid(context, review, fields, scene);
    const crosses = fields.some((field) => !field.included) && "A cross marks a field that is not counted.";
    const legend = [heated && this.heatMap.legend, crosses].filter(Boolean).join(" ");
    return { ...status, coming: this.heatMap.waiting, legend };
  }

  // Only the tiles in view are fetched. Until they come, coarser ones or the overview stand in.
  #paintTiles(context, { view, step, place }) {
    const { width, height, levels } = this.#review.slide;
    const whole = { url: `${this.#review.url}/slide/overview`, box: [0, 0, width, height] };
    const overviewStatus = this.pictures.want([whole.url]);
    const overview = this.pictures.get(whole.url);
    // A slide without a pyramid would have to be read whole for what the overview already shows.
    const overviewServes = overview ? step > 1 && width / overview.width <= 1.25 * step : !overviewStatus.error;
    const finest = clamp(Math.floor(Math.log2(step) + 0.3), 0, levels - 1);
    const layers = [[whole]];
    for (let level = levels - 1; level >= finest && !overviewServes; level--) {
      layers.push(this.#tilesCovering(intersection(view, whole.box), level));
    }
    for (const { url, box } of layers.flat()) {
      const picture = this.pictures.get(url);
      if (picture) {
        context.drawImage(picture, ...place(box));
      }
    }
    return this.pictures.want(layers.at(-1).map(({ url }) => url));
  }

  // From the middle outwards.
  #tilesCovering(view, level) {
    const { width, height, tile } = this.#review.slide;
    const side = tile * 2 ** level;
    const tiles = [];
    for (let row = Math.floor(view[1] / side); row * side < view[3]; row++) {
      for (let column = Math.floor(view[0] / side); column * side < view[2]; column++) {
        const square = [column, row, column + 1, row + 1].map((edge) => edge * side);
        tiles.push({
          url: `${this.#review.url}/slide/tiles/${level}/${column}/${row}`,
          box: intersection(square, [0, 0, width, height]),
          offCenter: distance(center(square), center(view)),
        });
      }
    }
    return tiles.sort((a, b) => a.offCenter - b.offCenter);
  }
}
