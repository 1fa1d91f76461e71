// The view of events on their way from sources to destinations.
import { get } from "./api.js";
import { Trends } from "./chart.js";
import { Column } from "./column.js";
import { el, fill, svg } from "./dom.js";
import { field, filters, input, select, valuesOf } from "./forms.js";
import { loader } from "./loader.js";
import { destinationNode, ruleNode, sourceNode, streamNode } from "./nodes.js";
import { button, mistakes } from "./parts.js";
import { tiles } from "./tiles.js";
import { drawWires } from "./wires.js";

const pageSize = 8;
const pollSeconds = 2;
const orders = [["", "Most matched"], ["rate", "Busiest now"], ["failures", "Most failures"], ["name", "Name"], ["position", "As configured"]];
const kinds = [
  ["sources", "Sources", sourceNode], ["streams", "Streams", streamNode],
  ["rules", "Rules", ruleNode], ["destinations", "Destinations", destinationNode],
];
const pickable = ["source", "stream", "destination"];
const trends = new Trends(); // outlasts a visit to another view

export function flowView(params, lifetime) {
  const [mistake, report] = mistakes();
  const totals = el("ul.tiles", { "aria-label": "Totals" });
  const columns = kinds.map(([, title]) => new Column(title, pageSize, () => reload(), pick));
  const clear = button("", () => pick());
  const form = filters(restart,
    field("Find rules", input("q", { type: "search", value: params.q, placeholder: "Name, condition or stream" })),
    field("Sort rules by", select("sort", orders, params.sort)),
    pickable.map((name) => input(name, { type: "hidden", value: params[name] })), clear);

  const canvas = svg("svg.wires", { "aria-hidden": "true" });
  const rewire = () => drawWires(canvas, new Map(columns.flatMap((column) => [...column.nodes])));
  const board = el("div.flow", { onpointerover: rewire, onpointerleave: rewire, onfocusin: rewire, onfocusout: rewire },
    canvas, columns.map((column) => column.element));
  addEventListener("resize", rewire, { signal: lifetime });

  function restart() {
    for (const column of columns) column.offset = 0;
    reload();
  }

  /** Narrows the rules to those of one part or, if it was picked already, widens them again. */
  function pick(kind, name) {
    for (const other of pickable) form[other].value = other === kind && form[other].value !== name ? name : "";
    form.requestSubmit();
  }

  const reload = loader(lifetime, async (signal) => {
    const query = valuesOf(form);
    const picked = pickable.find((kind) => query[kind]);
    clear.hidden = !picked;
    fill(clear, `Only ${picked} ${query[picked]} ×`);
    kinds.forEach(([name], i) => (query[`${name}_offset`] = columns[i].offset));

    const flow = await get("flow", { ...query, limit: pageSize }, signal);
    trends.advance(flow.time);
    fill(totals, tiles(flow, trends));
    kinds.forEach(([name, , nodeOf], i) => columns[i].show(flow[name], flow[name].items.map((item) => nodeOf(item, flow, trends)), query));
    rewire();
    return Math.max(flow.totals.read.rate == null ? 1 : pollSeconds, flow.rest_seconds);
  }, report);

  return el("div.stack", el("h1.unseen", "Flow"), mistake, totals, form, board);
}
