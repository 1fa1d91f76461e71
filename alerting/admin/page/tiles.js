// The engine's totals.
import { el } from "./dom.js";
import { amount, between, rate } from "./format.js";

export function tiles({ totals, time }, trends) {
  const tile = (title, figure, note, value, tone) => el("li.card.tile",
    el("span.muted", title), el("strong", figure), el("span.muted.small.clip", note), trends.chart(title, value, tone));
  const pace = (title, counter, tone, note = `${amount(counter.total)} in all`) =>
    tile(title, [rate(counter.rate), el("small", "/s")], note, counter.rate, tone);
  return [
    pace("Events read", totals.read, "accent"),
    pace("Unmatched", totals.unmatched, "neutral"),
    pace("Held back", totals.held_back, "warn"),
    pace("Delivered", totals.delivered, "good"),
    pace("Failed attempts", totals.failed, "bad"),
    tile("Waiting", amount(totals.waiting), totals.oldest ? `oldest for ${between(totals.oldest, time)}` : "no backlog", totals.waiting, "warn"),
  ];
}
