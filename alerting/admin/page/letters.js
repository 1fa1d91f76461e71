// The view of dead letters.
import { get } from "./api.js";
import { el, fill, say } from "./dom.js";
import { explainButton } from "./explain.js";
import { plural, sentence } from "./format.js";
import { field, filters, nameField, select, valuesOf } from "./forms.js";
import { loader } from "./loader.js";
import { badge, button, empty, eventBody, heading, mistakes, pairs, stamp } from "./parts.js";
import { purge, replay } from "./remedies.js";

const reasons = ["refused", "exhausted", "expired", "unreadable", "rule", "orphaned", "superseded"];

export function lettersView(params, lifetime) {
  let shown = [], next, before, filter;
  const [mistake, report] = mistakes();
  const list = el("ol.card.list", { onchange: showSelection });
  const none = el("div");
  const count = el("span.muted", { role: "status" });
  const all = el("input", { type: "checkbox", onchange: () => boxes().forEach((box) => (box.checked = all.checked)) });
  const [replayButton, purgeButton] = [button("", () => act(replay)), button("", () => act(purge), "bad")];
  const bar = el("div.row", { hidden: true, onchange: showSelection }, el("label.inline", all, "Select all shown"), count, el("span.row.push", replayButton, purgeButton));
  const more = button("Show older", () => load(next));
  more.hidden = true;
  const form = filters(() => load(),
    nameField("Rule", "rule", "rules", { value: params.rule, placeholder: "Any" }),
    nameField("Destination", "destination", "destinations", { value: params.destination, placeholder: "Sink or host" }),
    field("Reason", select("reason", [["", "Any"], ...reasons.map((r) => [r, sentence(r)])], params.reason)),
    el("button", "Refresh"));

  const boxes = () => [...list.querySelectorAll("input")];
  const selected = () => boxes().filter((box) => box.checked).map((box) => box.value);
  const isFiltered = () => Object.values(filter).some(Boolean);

  function load(from) {
    before = from;
    reload();
  }

  function showSelection() {
    const n = selected().length;
    const scope = n ? "selected" : isFiltered() ? "all matching" : "all";
    all.checked = n === shown.length;
    all.indeterminate = n > 0 && !all.checked;
    say(count, n ? `${n} selected` : `${plural(shown.length, "letter")}${next ? " shown" : ""}`);
    say(replayButton, `Replay ${scope}…`);
    say(purgeButton, `Purge ${scope}…`);
  }

  /** Acts on the given letters, or else the selected ones, or else all that the listed ones were found by. */
  async function act(remedy, ids = selected()) {
    const everything = isFiltered() ? "every dead letter that matches the filter" : "every dead letter";
    if (!(await (ids.length ? remedy({ ids }, plural(ids.length, "dead letter")) : remedy({ ...filter, all: true }, everything)))) return;
    load();
    form.closest("main")?.focus({ preventScroll: true }); // the button that had it may go
  }

  const reload = loader(lifetime, async (signal) => {
    const asked = valuesOf(form);
    const page = await get("letters", { ...asked, before }, signal);
    [shown, next, filter] = [[...(before ? shown : []), ...page.letters], page.next, asked];
    fill(list, before && [...list.children], page.letters.map((letter) => entry(letter, () => act(replay, [letter.id]))));
    list.hidden = bar.hidden = !shown.length;
    more.hidden = !next;
    fill(none, !shown.length && (isFiltered() ? empty("No dead letter matches", "A rule's or destination's name must be given in full.") : empty("No dead letters", "A delivery that is given up waits here to be replayed.")));
    showSelection();
  }, report);

  list.hidden = true;
  return el("div.stack", heading("Dead letters", "Deliveries that were given up, latest first."),
    form, mistake, bar, el("div", list, none), el("div.row", more));
}

function entry(letter, onReplay) {
  const inFull = async () => (letter.event.cut ? get("letter", { id: letter.id }) : letter);
  const body = el("div.stack.tight");
  const ontoggle = () => inFull().then((l) => fill(body, particulars(l)), (error) => fill(body, el("p.callout.bad", sentence(error.message))));
  return el("li.entry",
    el("input", { type: "checkbox", value: letter.id, "aria-label": `Select letter ${letter.id}` }),
    el("div.stack.tight",
      el("p.row", badge(letter.reason, "bad"), el("strong", letter.rule || letter.source), letter.destination && el("span", `→ ${letter.destination}`),
        el("span.muted.small", stamp(letter.given_up), letter.attempts > 0 && ` · ${plural(letter.attempts, "attempt")}`, letter.replayed && " · replayed before")),
      el("p.small", letter.error),
      el("details", { ontoggle }, el("summary", el("code.clip", letter.event.text || "(empty)")), body)),
    el("div.row.actions", explainButton(inFull), button("Replay…", onReplay, "slim")));
}

function particulars(l) {
  return [eventBody(l.event), pairs([
    ["Letter ID", l.id], ["Event ID", l.event_id], ["Source", l.source], ["Stream", l.stream], ["Received", l.received && stamp(l.received)],
    ["Action", l.action], ["Idempotency key", l.idempotency_key], ["Order key", l.order_key], ...Object.entries(l.headers ?? {}),
  ])];
}
