// Starts the page, and shows the view that its address names.
import { session, setToken } from "./api.js";
import { el, fill } from "./dom.js";
import { explainView } from "./explain.js";
import { flowView } from "./flow.js";
import { actionForm, field, input } from "./forms.js";
import { watchHealth } from "./health.js";
import { historyView } from "./history.js";
import { lettersView } from "./letters.js";
import { silencesView } from "./silences.js";

// A view takes the address's parameters, and a signal that is aborted when it is left.
const views = new Map([
  ["flow", flowView], ["history", historyView], ["letters", lettersView], ["silences", silencesView], ["explain", explainView],
]);
const main = document.querySelector("main");
const nav = document.querySelector("nav");
let signedIn, visit;

function show() {
  const [asked, query] = location.hash.slice(1).split("?");
  const name = views.has(asked) ? asked : "flow";
  visit?.abort();
  visit = new AbortController();
  for (const link of nav.children) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  fill(main, views.get(name)(Object.fromEntries(new URLSearchParams(query)), AbortSignal.any([visit.signal, signedIn.signal])));
  document.title = `${main.querySelector("h1").textContent} · Tocsin`;
}

function start() {
  signedIn = new AbortController();
  watchHealth(signedIn.signal, () => {
    nav.hidden = false;
    show();
  });
}

session.onRefused = (hadToken) => {
  if (signedIn.signal.aborted) return;
  signedIn.abort();
  nav.hidden = true;
  const submit = async ({ token }) => {
    setToken(token.trim());
    start();
  };
  fill(main, actionForm("form.card.stack.sign-in", submit,
    el("h1", "Sign in"),
    el("p.muted", "The token is kept in this tab until you close it."),
    input("username", { value: "admin", hidden: true, autocomplete: "username" }), // for password managers
    field("Admin token", input("token", { type: "password", required: true, autocomplete: "current-password" })),
    hadToken && el("p.callout.bad", { role: "alert" }, "That token was refused."),
    el("button.primary", "Sign in")));
  main.querySelector("input").focus();
};

addEventListener("hashchange", () => {
  if (nav.hidden) return;
  show();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
start();
