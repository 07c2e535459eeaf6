// The dialog that signs a report.
import { send } from "../common/api.js";
import { openFormDialog } from "../common/dialogs.js";
import { element } from "../common/dom.js";
import { caution, labelled, textInput } from "../common/widgets.js";

export async function askToSign(review) {
  await review.queue.idle();
  const { text, result, revision } = review.state;
  const name = textInput("signer", { required: true });
  const comment = element("textarea", { name: "comment", rows: 4, maxlength: 5000 });
  openFormDialog({
    title: "Sign the report",
    content: [
      element("p", {}, text.identity),
      text.cautions.map((sentence) => caution(sentence)),
      element("p", {}, element("b", {}, text.headline)),
      labelled("Your name", name),
      labelled("Comment", comment),
    ],
    action: "Sign",
    submit: async () => {
      const signing = { result, seen: revision, name: name.value, comment: comment.value };
      review.update(await send(`${review.url}/signatures`, signing));
    },
  });
}
