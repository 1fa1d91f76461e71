// Numbers, times and JSON as people read them.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export const whole = (n) => n.toLocaleString("en");
export const amount = (n) => (n < 10000 ? whole(n) : compact.format(n));
export const plural = (n, noun) => `${amount(n)} ${noun}${n === 1 ? "" : "s"}`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function rate(n) {
  if (n == null) return "–";
  return n > 0 && n < 9.95 ? n.toFixed(1) : amount(Math.round(n));
}

export function span(seconds) {
  if (seconds < 0.001) return "<1 ms";
  const units = [[172800, 86400, "d"], [7200, 3600, "h"], [120, 60, "min"], [1, 1, "s"], [0, 0.001, "ms"]];
  const [, length, name] = units.find(([from]) => seconds >= from);
  return `${Math.round(seconds / length)} ${name}`;
}

export const between = (from, to) => span((new Date(to) - new Date(from)) / 1000);

/** Local time, with the day unless it is today. */
export function clock(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, { ...(today ? {} : { dateStyle: "medium" }), timeStyle: "medium", hourCycle: "h23" });
}

/** Indents JSON without rewriting it, as parsing would round its numbers. Other text is left alone. */
export function indented(text) {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  const deepest = 16;
  let depth = 0;
  const line = () => "\n" + "  ".repeat(Math.min(depth, deepest));
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") return depth++, token + line();
    if (token === "}" || token === "]") return depth--, line() + token;
    if (token === ",") return token + line();
    return token === ":" ? ": " : token.trim();
  });
}
