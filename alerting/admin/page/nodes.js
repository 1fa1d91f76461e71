// What each part of the flow shows. A node's key is also the end of its wires.
import { el } from "./dom.js";
import { amount, between, plural, rate, span } from "./format.js";
import { badge } from "./parts.js";

const stateTones = { reading: "good", failing: "bad", opening: "warn" };

const tally = (n, what, tone) => n > 0 && el(tone ? `span.toned.${tone}` : "span", `${amount(n)} ${what}`);
const facts = (...items) => el("p.row.facts.wide.small.muted", items);
const cause = (error) => error && el("p.cause.wide.small.toned.bad", error);
const route = (text) => el("p.route.wide.small.muted.clip", text);
const pace = (trends, key, counter, tone) => el("p.pace", trends.chart(key, counter.rate, tone), el("span", `${rate(counter.rate)}/s`));

function lagOf({ events, seconds }) {
  const behind = [events > 0 && plural(events, "event"), seconds >= 1 && span(seconds)].filter(Boolean);
  return behind.length ? el("span.toned.warn", `lag ${behind.join(", ")}`) : el("span", "no lag");
}

export function sourceNode(s, { time }, trends) {
  const key = `source:${s.name}`;
  return {
    key, name: s.name, picks: ["source", s.name], troubled: s.state === "failing", busy: s.read.rate > 0,
    to: s.streams.map((name) => `stream:${name}`),
    details: [
      pace(trends, key, s.read, "accent"),
      facts(badge(s.state, stateTones[s.state] ?? "neutral"), el("span", `${amount(s.read.total)} read`), s.lag && lagOf(s.lag),
        tally(s.unreadable, "unreadable", "bad"), tally(s.lost, "lost", "bad"),
        s.last_read && s.read.rate === 0 && el("span", `quiet for ${between(s.last_read, time)}`)),
      cause(s.error),
    ],
  };
}

export function streamNode(s) {
  const from = s.from ?? [];
  return {
    key: `stream:${s.name}`, name: s.name, picks: ["stream", s.name], from: from.map((name) => `stream:${name}`),
    details: [
      facts(el("span", plural(s.rules, "rule"))),
      from.length > 0 && el("p.wide.small.muted.clip", s.statements ? "from statements" : `from ${from.join(", ")}`),
    ],
  };
}

export function ruleNode(r, _, trends) {
  const key = `rule:${r.index}:${r.name}`;
  return {
    key, name: r.name, link: `#history?${new URLSearchParams({ rule: r.name })}`, busy: r.matched.rate > 0,
    from: [`stream:${r.from}`], to: (r.to ?? []).map((name) => `destination:${name}`),
    details: [
      pace(trends, key, r.matched, "accent"),
      r.when && el("code.wide.muted.clip", r.when),
      route(`${r.from} → ${(r.to ?? []).join(", ")}`),
      facts(el("span", `${amount(r.matched.total)} matched`), tally(r.delivered.total, "delivered"),
        ["expired", "silenced", "duplicates", "throttled", "digested"].map((what) => tally(r[what], what, "warn")),
        tally(r.failed.total, "failed", "bad"), tally(r.dead, "dead", "bad")),
    ],
  };
}

export function destinationNode(d, { time }, trends) {
  const key = `destination:${d.name}`;
  const paused = d.open_breakers > 0;
  return {
    key, name: d.sink, picks: ["destination", d.name], troubled: paused || Boolean(d.error),
    details: [
      pace(trends, key, d.delivered, "good"),
      d.host && el("code.wide.muted.clip", d.host === "*" ? "hosts that events choose" : d.host),
      facts(paused && badge(d.open_breakers > 1 ? `${d.open_breakers} breakers open` : "breaker open", "bad"),
        el("span", `${amount(d.delivered.total)} delivered`), d.delivered.total > 0 && el("span", `mean ${span(d.mean_latency_seconds)}`),
        tally(d.failed.total, "failed", "bad"), tally(d.dead, "dead", "bad"),
        d.waiting > 0 && el("span.toned.warn", `${amount(d.waiting)} waiting`, d.oldest && `, oldest ${between(d.oldest, time)}`)),
      cause(d.error),
    ],
  };
}
