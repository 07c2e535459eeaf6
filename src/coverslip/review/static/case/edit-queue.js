// Sends a reviewer's actions one after the other. Each is judged by what she saw when she acted, however long it waits.
import { send } from "../common/api.js";
import { clearMessage, showError } from "../common/messages.js";

export class EditQueue {
  #review;
  #last = Promise.resolve();
  #waiting = new Set();

  constructor(review) {
    this.#review = review;
  }

  get length() {
    return this.#waiting.size;
  }

  /** `makeBody` is called at the action's turn, and so sees those before it. Resolves to whether it was stored. */
  add(action, makeBody) {
    const turn = { action, makeBody, seen: this.#review.state.revision };
    if (this.length === 0) {
      clearMessage();
    }
    this.#waiting.add(turn);
    this.#review.dispatchEvent(new Event("busy"));
    this.#last = this.#last.then(() => this.#take(turn));
    return this.#last;
  }

  idle() {
    return this.#last;
  }

  async #take(turn) {
    if (!this.#waiting.has(turn)) {
      return false;
    }
    try {
      await this.#store(turn);
      return true;
    } catch (error) {
      await this.#giveUp(error);
      return false;
    } finally {
      this.#waiting.delete(turn);
      this.#review.dispatchEvent(new Event("busy"));
    }
  }

  async #store({ action, makeBody, seen }) {
    const review = this.#review;
    const state = await send(`${review.url}/${action}`, { result: review.state.result, seen, ...makeBody() });
    // Those behind it were made in the knowledge of this edit, but not of another tab's.
    if (state.revision === seen + 1) {
      for (const turn of this.#waiting) {
        if (turn.seen === seen) {
          turn.seen += 1;
        }
      }
    }
    review.update(state, action);
    if (state.warning) {
      showError(state.warning);
    }
  }

  // The edits behind a refused one counted on it: an undo would now take back something else.
  async #giveUp(error) {
    await this.#review.catchUpAfter(error);
    const behind = this.length - 1;
    this.#waiting.clear();
    const dropped = behind === 1 ? "edit after it was" : `${behind} edits after it were`;
    showError(behind ? `${error.message} The ${dropped} not saved either.` : error.message);
  }
}
