// Fields from a video file.
import { send } from "../common/api.js";
import { element } from "../common/dom.js";
import { button, hint, progressBar } from "../common/widgets.js";

export function fromVideo(session, screen, signal) {
  const input = element("input", { type: "file", name: "video", accept: "video/*,.mkv", hidden: true, onchange: add });
  const choose = (attributes) => button("Choose a video…", () => input.click(), attributes);

  async function add() {
    const [file] = input.files;
    screen.notify(progressBar({ stage: "Reading", remark: file.name }));
    let problem;
    try {
      const { shot } = await send(`${session.url}/video?file=${encodeURIComponent(file.name)}`, file, "PUT");
      session.took(shot);
    } catch (error) {
      problem = [element("p", { class: "error" }, error.message), choose()];
    }
    input.value = "";
    if (!signal.aborted) {
      screen.notify(problem);
    }
  }

  screen.showField();
  screen.say("");
  screen.notify(!session.shown && [hint("A field is taken wherever the slide rests."), choose({ class: "primary" })]);
  return [input, choose()];
}
