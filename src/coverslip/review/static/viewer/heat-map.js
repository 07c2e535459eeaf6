// The report's heat map of a slide, as the review now stands.
import { get } from "../common/api.js";
import { element } from "../common/dom.js";
import { showError } from "../common/messages.js";

const FEWEST_FIELDS = 5; // with fewer, it would only hide the tissue
// The report's shades, which differ in lightness too.
const RAMP = [
  [246, 250, 150],
  [250, 180, 25],
  [228, 90, 49],
  [160, 42, 99],
  [64, 10, 103],
];
const SHADES = Array.from({ length: 101 }, (_, percent) => {
  const at = (percent / 100) * (RAMP.length - 1);
  const from = Math.min(Math.floor(at), RAMP.length - 2);
  const channels = RAMP[from].map((value, channel) => value + (RAMP[from + 1][channel] - value) * (at - from));
  return `rgb(${channels.map(Math.round)})`;
});

export class HeatMap {
  waiting = false;
  legend = "";
  #heats = [];
  #revision = null; // that the heats were last asked for
  #layer = element("canvas");
  #review;
  #arrived;

  constructor(review, arrived) {
    this.shown = review.fields.length >= FEWEST_FIELDS && !review.onlyMaps;
    this.#review = review;
    this.#arrived = arrived;
  }

  paint(context, fields, { field, place }) {
    if (this.#revision !== this.#review.state.revision && !this.waiting) {
      this.#fetch();
    }
    this.#layer.width = context.canvas.width;
    this.#layer.height = context.canvas.height;
    const layer = this.#layer.getContext("2d");
    // The stain is paled, or a dark field would pass for a hot one.
    layer.fillStyle = "#fffc";
    layer.fillRect(...place(field.bounds));
    // Where fields share a pixel, the hottest shows.
    const heat = ({ number }) => this.#heats[number - 1];
    const warm = fields.filter((other) => heat(other) && other.included);
    for (const other of warm.sort((a, b) => heat(a) - heat(b))) {
      layer.fillStyle = SHADES[Math.round(100 * heat(other))];
      layer.fillRect(...place(other.box));
    }
    context.globalAlpha = 0.75;
    context.drawImage(this.#layer, 0, 0);
    context.globalAlpha = 1;
  }

  async #fetch() {
    this.#revision = this.#review.state.revision;
    this.waiting = true;
    try {
      const { heats, legend } = await get(`${this.#review.url}/slide/heat`);
      this.#heats = heats;
      this.legend = legend;
    } catch (error) {
      this.#heats = [];
      showError(error.message);
    }
    this.waiting = false;
    this.#arrived();
  }
}
