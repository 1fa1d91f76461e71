// Fields, forms and dialogs.
import { get } from "./api.js";
import { el, fill } from "./dom.js";
import { debounced } from "./loader.js";
import { button, mistakes } from "./parts.js";

export const field = (label, ...control) => el("label.field", el("span", label), control);
export const checkbox = (name, label) => el("label.inline", el("input", { type: "checkbox", name }), label);
export const valuesOf = (form) => Object.fromEntries(new FormData(form));

export function input(name, attributes = {}, classes = "") {
  return el(`input.${classes}`, { name, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });
}

export function select(name, options, chosen) {
  return el("select", { name }, options.map(([value, label]) => el("option", { value, selected: value === chosen }, label)));
}

/** A field that suggests the engine's names of a kind. */
export function nameField(label, name, kind, attributes) {
  const list = el("datalist", { id: `names-${name}` });
  const control = input(name, { list: list.id, ...attributes });
  const suggest = debounced(async () => {
    // The field works without suggestions.
    const { names } = await get("names", { of: kind, q: control.value }).catch(() => ({ names: [] }));
    fill(list, names.map((value) => el("option", { value })));
  });
  control.addEventListener("focus", suggest);
  control.addEventListener("input", suggest);
  return field(label, control, list);
}

/** A row of filters, which are kept in the address so that a link can share them. */
export function filters(onchange, ...fields) {
  const apply = () => {
    if (!form.isConnected) return;
    const given = Object.entries(valuesOf(form)).filter(([, value]) => value);
    history.replaceState(null, "", `${location.hash.split("?")[0] || "#flow"}?${new URLSearchParams(given)}`);
    onchange();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    apply();
  };
  const form = el("form.fields", { role: "search", oninput: debounced(apply), onsubmit }, fields);
  return form;
}

/** A form that runs submit(values) one at a time, and shows its error above its last child. */
export function actionForm(selector, submit, ...children) {
  const [mistake, report] = mistakes();
  const form = el(selector, children.slice(0, -1), mistake, children.at(-1));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    report(null);
    await submit(valuesOf(form)).catch(report);
    form.ariaBusy = null;
  });
  return form;
}

/** Asks before submit(values) is run. Resolves to whether it was. */
export function ask({ title, text, verb, tone = "accent", fields = [] }, submit) {
  const confirm = async (values) => {
    await submit(values);
    dialog.close("done");
  };
  const dialog = el("dialog.card", { "aria-label": title },
    actionForm("form.stack", confirm, el("h2", title), el("p.muted", text), fields,
      el("div.row", button("Cancel", () => dialog.close(), "push"), el(`button.primary.${tone}`, verb))));
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "done");
  }));
}
