// The form that opens a case at the microscope.
import { get, send } from "../common/api.js";
import { element, fill } from "../common/dom.js";
import { form, hint, labelled, submitButton, textInput } from "../common/widgets.js";
import { orderInputs } from "../worklist/order.js";
import { Warnings } from "../worklist/warnings.js";

export async function showStart(page) {
  const name = textInput("case", { placeholder: "The accession number" });
  const inputs = orderInputs(await get("/api/cases?limit=1"), undefined, labelled("Case name", name));
  const warnings = new Warnings("Open it all the same");
  const submit = async () => {
    const order = inputs.read(name.value.trim());
    await warnings.check({ name: name.value, info: order.info });
    warnings.requireAccepted();
    const { id } = await send("/api/captures", { name: name.value, order });
    location.replace(`#/capture/${encodeURIComponent(id)}`);
  };
  fill(
    page,
    element("h1", {}, "Capture a case"),
    hint("Move the slide from field to field. The cells are marked and counted as you go."),
    element(
      "section",
      { class: "card" },
      form([inputs.elements, warnings.element], submitButton("Open the case"), submit),
    ),
  );
  page.querySelector("select").focus();
}
