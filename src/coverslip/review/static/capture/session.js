// The open capture: its fields, its running counts, and which field is shown. It fires "change", and "took".
import { get, send } from "../common/api.js";
import { showError } from "../common/messages.js";

export class Session extends EventTarget {
  area = 0;
  counts = [];
  shots = [];
  /** The field whose marks are drawn. */
  shown = null;
  #counting = null;
  #stale = false;

  static async open(id) {
    const session = new Session(id, await send(`/api/captures/${encodeURIComponent(id)}`));
    await session.recount();
    await session.show(session.shots.at(-1)?.number);
    return session;
  }

  constructor(id, about) {
    super();
    this.id = id;
    this.about = about;
    this.url = `/api/capture/${about.key}`;
  }

  /** Whether it has the fields that its assay asks for. */
  get hasEnough() {
    return Math.round(this.area) >= (this.about.needed ?? Infinity);
  }

  pictureUrl(number) {
    return `${this.url}/shots/${number}/preview`;
  }

  /** Its marks are drawn at once, and the counts follow. */
  took(shot) {
    this.shown = shot;
    this.dispatchEvent(new Event("took"));
    this.#changed();
    this.recount().catch((error) => showError(error.message));
  }

  async show(number) {
    this.shown = number ? await get(`${this.url}/shots/${number}`) : null;
    this.#changed();
  }

  async remove(number) {
    await send(`${this.url}/shots/${number}`, {}, "DELETE");
    this.shown = null;
    await this.recount();
    await this.show(this.shots.at(-1)?.number);
  }

  /** One request at a time, however fast the fields come. */
  recount() {
    this.#stale = true;
    this.#counting ??= this.#countUntilFresh().finally(() => {
      this.#counting = null;
    });
    return this.#counting;
  }

  async #countUntilFresh() {
    while (this.#stale) {
      this.#stale = false;
      const { area, counts, shots } = await get(this.url);
      Object.assign(this, { area, counts, shots });
      // The server may have measured the scale, and read the fields again.
      const marks = shots.find(({ number }) => number === this.shown?.number);
      const fresh = marks && (await get(`${this.url}/shots/${marks.number}`).catch(() => null));
      if (fresh && fresh.number === this.shown?.number) {
        this.shown = fresh;
      }
      this.#changed();
    }
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
