// The view of what became of recent events.
import { get } from "./api.js";
import { el, fill, say } from "./dom.js";
import { explainButton } from "./explain.js";
import { clock, plural, sentence, span, whole } from "./format.js";
import { field, filters, input, nameField, select, valuesOf } from "./forms.js";
import { loader } from "./loader.js";
import { badge, button, empty, eventBody, heading, mistakes, pairs, stamp } from "./parts.js";

const pageSize = 25;
const mostShown = 500;
const outcomes = ["delivered", "failed", "stored", "dead", "unmatched", "expired", "silenced", "duplicate", "throttled", "digested", "taken"];

export function historyView(params, lifetime) {
  let limit = pageSize;
  const [mistake, report] = mistakes();
  const [count, results, reach] = [el("p.muted", { role: "status" }), el("div"), el("div")];
  const show = (events) => {
    limit = Math.min(events, mostShown);
    reload();
  };
  const more = button("Show more", () => show(limit + 2 * pageSize));
  more.hidden = true;
  const form = filters(() => show(pageSize),
    field("Search", input("q", { type: "search", value: params.q, placeholder: "Event text, ID, sink or error" })),
    field("Outcome", select("outcome", [["", "Any"], ...outcomes.map((o) => [o, sentence(o)])], params.outcome)),
    nameField("Rule", "rule", "rules", { value: params.rule, placeholder: "Any" }),
    nameField("Source", "source", "sources", { value: params.source, placeholder: "Any" }),
    el("button", "Refresh"));

  const reload = loader(lifetime, async (signal) => {
    const { events, matching, kept } = await get("history", { ...valuesOf(form), limit }, signal);
    say(count, matching ? `${whole(events.length)} of ${plural(matching, "event")}, latest first, as of ${clock(Date.now())}` : "");
    more.hidden = events.length === matching || limit === mostShown;
    if (matching) fill(results, el("ol.card.list", events.map(entry)));
    else if (kept.some((k) => k.records)) fill(results, empty("No recent event matches", "It may be older than the history, or have gone to another replica."));
    else fill(results, empty("No events yet", "Each event appears here with what became of it."));
    fill(reach, coverage(kept.filter((k) => k.records)));
  }, report);

  return el("div.stack", heading("History", "What became of the events that this process read lately."),
    form, mistake, count, results, el("div.row", more), reach);
}

function entry(story) {
  return el("li.entry",
    el("p.stamp", stamp(story.time), el("span.clip.small", story.source)),
    el("div.stack.tight",
      el("ol.stack.tight", story.outcomes.map(outcome)),
      story.more_outcomes && el("p.muted.small", `And ${plural(story.more_outcomes, "more outcome")}.`),
      el("details", el("summary", el("code.clip", story.event.text.slice(0, 300) || "(empty)"), story.event.cut && badge("cut short", "warn")),
        el("div.stack.tight", eventBody(story.event),
          pairs([["Event ID", story.id], ["Stream", story.stream], ...Object.entries(story.headers ?? {})]),
          story.headers_cut && el("p.small.warn.toned", "Some headers were not kept.")))),
    el("div.row.actions", explainButton(async () => story)));
}

function outcome(o) {
  const notes = [o.reason, o.attempt > 1 && `attempt ${o.attempt}`, o.seconds && span(o.seconds)].filter(Boolean);
  return el("li",
    el("p.row", badge(o.outcome),
      o.rule ? el("strong", o.rule) : o.outcome === "unmatched" && el("span.muted", "No rule wanted it"),
      o.destination && el("span", `→ ${o.destination}`), el("span.muted.small", notes.join(" · "))),
    o.error && el("p.small.toned.bad", o.error));
}

function coverage(kept) {
  const reach = (k) => `${plural(k.records, "record")}${k.forgotten ? `, back to ${clock(k.since)}; ${whole(k.forgotten)} forgotten` : ", which is all"}`;
  return kept.length > 0 && el("details", el("summary", "How far back the history goes"), pairs(kept.map((k) => [sentence(k.outcome), reach(k)])));
}
