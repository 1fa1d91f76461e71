// Keeps the top of the page current: the tenants, the problems and the count of dead letters.
import { get, session } from "./api.js";
import { el, fill, say } from "./dom.js";
import { amount, plural, sentence } from "./format.js";
import { loader } from "./loader.js";

const pollSeconds = 3;
const picker = document.querySelector("#tenants select");
const [problems, state, deadCount] = ["problems", "state", "dead-count"].map((id) => document.getElementById(id));
const drawn = new Map();

/** Polls until lifetime is aborted, and calls onReady once there is a tenant to show. */
export function watchHealth(lifetime, onReady) {
  let ready = false;
  loader(lifetime, async (signal) => {
    const { tenants } = await get("tenants", {}, signal);
    session.tenant ??= new URLSearchParams(location.search).get("tenant") ?? tenants[0];
    showTenants(tenants);
    if (!ready && tenants.includes(session.tenant)) {
      ready = true;
      onReady();
    }
    showHealth(await get("health", {}, signal));
    return pollSeconds;
  }, (error) => error && showOutage(error));
}

picker.addEventListener("change", () => {
  location.search = new URLSearchParams({ tenant: picker.value });
});

/** Redraws only what has changed, which spares an open menu and a screen reader. */
function redraw(node, data, children) {
  const text = JSON.stringify(data);
  if (drawn.get(node) !== text) fill(node, children());
  drawn.set(node, text);
}

function showTenants(running) {
  const names = [...new Set([...running, session.tenant ?? ""])];
  picker.parentElement.hidden = names.length < 2;
  redraw(picker, names, () => names.map((value) => el("option", { value, selected: value === session.tenant }, value || "(default)")));
}

function showState(tone, text) {
  state.className = `state ${tone}`;
  say(state, text);
}

function showHealth({ problems: list, more_problems: more = 0, dead_letters: dead }) {
  if (list.some((p) => p.unready)) showState("bad", "Not ready");
  else if (list.length) showState("warn", plural(list.length + more, "problem"));
  else showState("good", "Healthy");
  deadCount.hidden = !dead;
  say(deadCount, amount(dead));
  redraw(problems, [list, more], () => [
    list.map((p) => el(`p.callout.${p.unready ? "bad" : "warn"}`, el("strong", sentence(`${p.part} ${p.name ?? ""}`.trim())), `: ${p.cause}`)),
    more && el("p.muted.small", `And ${plural(more, "more problem")}.`),
  ]);
}

function showOutage(error) {
  showState("bad", "No data");
  redraw(problems, error.message, () => el("p.callout.bad", `${sentence(error.message)}. Trying again…`));
}
