// Lays out the engine's explanation of an event.
import { el } from "./dom.js";
import { plural, sentence } from "./format.js";
import { badge, code, pairs } from "./parts.js";

const operators = { and: "All of", or: "Any of", not: "Not" };

export function explanation(x) {
  const streams = x.streams ?? [];
  const outcomes = streams.flatMap((s) => s.rules ?? []).map((r) => r.outcome);
  const tone = x.error || outcomes.includes("dead") ? "bad" : outcomes.includes("notified") ? "good" : "warn";
  return {
    summary: el(`p.callout.verdict.${tone}`, sentence(x.summary)),
    reasons: [
      x.error && !x.summary.includes(x.error) && el("p.callout.mistake.bad", x.error),
      ...streams.map(stream),
      x.more_streams && el("p.muted", `And ${plural(x.more_streams, "more stream")}.`),
      ...(x.caveats ?? []).map((text) => el("p.muted.small", sentence(text))),
    ].filter(Boolean),
  };
}

function stream(s) {
  const checks = [...(s.steps ?? []), s.statements].filter(Boolean);
  const left = [s.more_matched && `${plural(s.more_matched, "more rule")} matched`, s.more_unmatched && `${plural(s.more_unmatched, "more rule")} did not match`];
  return el("section.stack.tight",
    el("h2", el("span.muted", "Stream "), s.name, s.from && el("span.muted", ` from ${s.from}`)),
    s.event && code(s.event),
    checks.length > 0 && el("ul.card.reasons", checks.map(check)),
    (s.rules ?? []).map(rule),
    s.reached && !s.rules && !s.statements && !left.some(Boolean) && el("p.muted", "No rule reads it."),
    left.some(Boolean) && el("p.muted.small", `${left.filter(Boolean).join(", and ")}. Name a rule to see it.`));
}

function rule(r) {
  return el("article.card.stack",
    el("h3.row", badge(r.outcome), r.name),
    el("ul.reasons",
      r.when ? clause(r.when) : reason(true, "It takes every event."),
      r.resolve_when && reason(r.resolve_when.result, "Resolves when", el("ul.reasons", clause(r.resolve_when))),
      (r.checks ?? []).map(check)),
    r.error && el("p.callout.mistake.bad", r.error),
    (r.requests ?? []).map(request));
}

/** One line of the tree. Passed is null for what was not evaluated. */
function reason(passed, text, ...below) {
  const [tone, label, sign] = passed === null ? ["neutral", "Skipped:", "–"] : passed ? ["good", "Yes:", "✓"] : ["bad", "No:", "✗"];
  const mark = el(`span.mark.${tone}`, { role: "img", "aria-label": label }, sign);
  return el("li", mark, el("span", text), below);
}

const hints = (list = []) => list.map((text) => el("p.callout.small.warn", text));

function clause(c) {
  return reason(c.skipped ? null : c.result, c.clauses ? operators[c.operator] : el("code", c.text),
    (c.saw ?? []).map(({ text, value }) => el("p.small.muted", el("code", text), " is ", el("code.toned.accent", value))),
    c.error && el("p.small.toned.bad", c.error),
    hints(c.hints),
    c.clauses && el("ul.reasons", c.clauses.map(clause)));
}

function check(c) {
  return reason(c.passed, [el("strong", sentence(c.kind)), `: ${c.detail}`],
    c.when && el("ul.reasons", clause(c.when)), c.event && code(c.event), hints(c.hints));
}

function request(r) {
  return el("div.request.stack.tight",
    el("p", el("span.muted", "To "), el("strong", r.to), r.recipient && ` for ${r.recipient}`, " ", el("code", [r.method, r.url].filter(Boolean).join(" "))),
    pairs([...Object.entries(r.args ?? {}), ...Object.entries(r.headers ?? {})]),
    r.body && code(r.body),
    r.error && el("p.callout.mistake.bad", r.error));
}
