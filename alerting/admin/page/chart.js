// Small charts of the rates that this page has seen.
import { svg } from "./dom.js";

const points = 40;

export class Trends {
  #series = new Map();
  #time;

  /** Begins a sample, and forgets what the last one did not show. */
  advance(time) {
    if (time === this.#time) return;
    for (const [key, series] of this.#series) {
      if (series.time !== this.#time) this.#series.delete(key);
    }
    this.#time = time;
  }

  /** Notes a value for this sample, and draws it after the earlier ones of its key. */
  chart(key, value, tone) {
    const series = this.#series.get(key) ?? { values: [] };
    if (value != null && series.time !== this.#time) series.values = [...series.values, value].slice(-points);
    series.time = this.#time;
    this.#series.set(key, series);
    return draw(series.values, tone);
  }
}

function draw(values, tone) {
  const top = Math.max(...values, 1e-9);
  const shown = values.length === 1 ? [values[0], values[0]] : values;
  const line = shown.map((value, i) => `${(100 * i) / (shown.length - 1)},${100 - (95 * value) / top}`).join(" ");
  return svg(`svg.chart.${tone}`, { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("line", { x1: 0, y1: 100, x2: 100, y2: 100 }),
    values.some(Boolean) && [svg("polygon", { points: `0,100 ${line} 100,100` }), svg("polyline", { points: line })]);
}
