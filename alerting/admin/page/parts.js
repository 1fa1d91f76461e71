// Small pieces that several views share.
import { el, fill, say } from "./dom.js";
import { clock, indented, sentence, whole } from "./format.js";

const tones = {
  delivered: "good", notified: "good", resolved: "good", taken: "accent", digested: "accent",
  expired: "warn", silenced: "warn", duplicate: "warn", throttled: "warn", stored: "warn", failed: "bad", dead: "bad",
};

export const toneOf = (outcome) => tones[outcome] ?? "neutral";
export const badge = (text, tone = toneOf(text)) => el(`span.badge.${tone}`, text);
export const heading = (title, text) => el("header", el("h1", title), el("p.muted", text));
export const empty = (title, text) => el("div.empty", el("h2", title), el("p.muted", text));
export const stamp = (time) => el("time", { datetime: time, title: time }, clock(time));
export const button = (label, onclick, classes = "") => el(`button.${classes}`, { type: "button", onclick }, label);

export function pairs(entries) {
  const given = entries.filter(([, value]) => value);
  return given.length > 0 && el("dl.pairs.small", given.map(([name, value]) => [el("dt", name), el("dd", value)]));
}

export const code = (text) => el("pre", { tabindex: 0 }, indented(text));

export function eventBody(event) {
  return [
    code(event.text),
    event.cut && el("p.small.warn.toned", `Cut short: this is only the start of ${whole(event.bytes)} bytes.`),
  ];
}

/** Returns a place for an error, and a function that shows one there or, given null, clears it. */
export function mistakes() {
  const node = el("p.callout.mistake.bad", { role: "alert" });
  return [node, (error) => say(node, error ? sentence(error.message) : "")];
}

let noticeTimer;

export function notify(text) {
  const notice = document.getElementById("notice");
  fill(notice, el("p", text));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => fill(notice), 8000);
}
