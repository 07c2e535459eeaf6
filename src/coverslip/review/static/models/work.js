// The making of a new model, by teaching or by setting up a microscope: its progress, and the models that wait.
import { get, send } from "../common/api.js";
import { openFormDialog } from "../common/dialogs.js";
import { element, fill } from "../common/dom.js";
import { percent } from "../common/format.js";
import { button, caution, form, progressBar, submitButton } from "../common/widgets.js";
import { adaptedModel } from "./adapted-model.js";
import { taughtModel } from "./taught-model.js";

const REFRESH_MS = 1000;
const NO_TORCH =
  "Teaching needs a part of coverslip that is not installed. Add it as “Adding teaching” in docs/install.md " +
  'describes, or with: pip install ".[train]"';

function askToStop() {
  const content = element("p", {}, "What it has learnt so far is lost. Your cases and corrections stay.");
  const submit = () => send("/api/teaching", {}, "DELETE");
  openFormDialog({ title: "Stop teaching?", content, action: "Stop", submit });
}

/** `start` is called by the button named `action`, under `content`. Only work that `trains` can be stopped. */
export async function showModelWork(page, signal, { title, content, action, start, trains }) {
  const startButton = submitButton(action);
  const stopButton = button("Stop…", askToStop, { hidden: true });
  const status = element("div");
  const trials = element("div");

  async function refresh() {
    const { progress, on_trial: onTrial, possible } = await get("/api/teaching");
    const running = Boolean(progress?.stage);
    const lacksTorch = trains && !possible;
    startButton.disabled = lacksTorch || running;
    stopButton.hidden = !(trains && running);
    fill(
      status,
      lacksTorch && caution(NO_TORCH),
      running && progressBar({ ...progress, remark: percent(progress.fraction) }),
      progress?.error && caution(`The last attempt made no model. ${progress.error}`),
    );
    fill(trials, !running && onTrial.map((trial) => (trial.adaptation ? adaptedModel : taughtModel)(trial, refresh)));
    if (running && !signal.aborted) {
      setTimeout(() => refresh().catch((error) => fill(status, caution(error.message))), REFRESH_MS);
    }
    trials.firstChild?.scrollIntoView({ block: "nearest" });
  }

  const submit = async () => {
    await start();
    await refresh();
  };
  const card = element("section", { class: "card" }, form(content, [startButton, stopButton, status], submit));
  fill(page, element("h1", {}, title), trials, card);
  await refresh();
}
