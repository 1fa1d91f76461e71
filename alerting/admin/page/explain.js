// The view in which an event is pasted and explained.
import { post } from "./api.js";
import { el, fill } from "./dom.js";
import { explanation } from "./explanation.js";
import { indented, sentence } from "./format.js";
import { actionForm, field, nameField } from "./forms.js";
import { button, empty, heading, notify } from "./parts.js";

// The last question, kept here and not in the address, as an event may be private.
let draft = { event: "", headers: "" };

/** A button that explains the recorded event which fetchRecord resolves to. */
export function explainButton(fetchRecord) {
  const open = ({ event, stream, headers = {} }) => {
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
    draft = { event: indented(event.text), stream, headers: lines.join("\n"), cut: event.cut };
    location.hash = "explain";
  };
  return button("Explain", () => fetchRecord().then(open, (error) => notify(sentence(error.message))), "slim");
}

export function explainView() {
  const result = el("section.stack", { "aria-label": "Explanation" }, draft.cut
    ? empty("This event was cut short", "Only its start was kept. Complete it, or paste the whole event.")
    : empty("Nothing explained yet", "Paste an event to see each clause, the values it saw, and what would be sent."));
  const verdict = el("div", { role: "status" });
  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit();
  const area = (name, attributes) => el("textarea", { name, spellcheck: "false", autocapitalize: "off", onkeydown, ...attributes }, draft[name]);

  const form = actionForm("form.card.stack", async (values) => {
    draft = values;
    fill(result, fill(verdict));
    const { summary, reasons } = explanation(await post("explain", { ...values, headers: parseHeaders(values.headers) }));
    result.append(...reasons);
    fill(verdict, summary);
    verdict.scrollIntoView({ block: "nearest" });
  },
  field("Event", area("event", { rows: 10, required: true, placeholder: '{"pump": "P2", "bar": 7.5}' })),
  el("div.fields",
    nameField("Stream", "stream", "streams", { value: draft.stream, placeholder: "All sources" }),
    nameField("Only this rule", "rule", "rules", { value: draft.rule, placeholder: "Any" })),
  field("Headers, one on each line", area("headers", { rows: 2, placeholder: "Name: value" })),
  el("div.row", el("button.primary", "Explain"), el("span.muted.small", "Nothing is sent or remembered.")));

  if (draft.event && !draft.cut) queueMicrotask(() => form.requestSubmit());
  return el("div.stack", heading("Explain", "What would become of an event if it came now, and why."), el("div.explain", form, result));
}

function parseHeaders(text) {
  return Object.fromEntries(text.split("\n").filter((line) => line.trim()).map((line) => {
    const colon = line.indexOf(":");
    if (colon < 1) throw new Error(`the header "${line}" is not written as "Name: value"`);
    return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
  }));
}
