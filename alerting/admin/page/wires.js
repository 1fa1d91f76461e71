// The lines between the cards of the flow.
import { fill, svg } from "./dom.js";

/** Draws the wires whose ends are both on show. Those of the card that is pointed at, or has the focus, are lit. */
export function drawWires(canvas, nodes) {
  const origin = canvas.getBoundingClientRect();
  const active = canvas.parentElement.querySelector(".node:hover, .node:has(:focus-visible)")?.dataset.key;
  const paths = [];
  for (const node of nodes.values()) {
    const ends = [...(node.from ?? []).map((key) => [nodes.get(key), node]), ...(node.to ?? []).map((key) => [node, nodes.get(key)])];
    for (const [from, to] of ends.filter(([a, b]) => a && b && a !== b)) {
      const look = to.troubled || from.troubled ? "broken" : node.busy ? "busy" : "";
      const lit = from.key === active || to.key === active ? "lit" : "";
      paths.push(svg(`path.${look}.${lit}`, { d: curve(box(from, origin), box(to, origin)) }));
    }
  }
  fill(canvas, paths);
}

function box({ card }, origin) {
  const { left, right, top, height } = card.getBoundingClientRect();
  return { left: left - origin.left, right: right - origin.left, y: top + height / 2 - origin.top };
}

function curve(from, to) {
  if (to.left < from.right) { // one stream made of another
    const bulge = from.left - 22;
    return `M${from.left},${from.y + 10} C${bulge},${from.y + 10} ${bulge},${to.y} ${to.left},${to.y}`;
  }
  const middle = (from.right + to.left) / 2;
  return `M${from.right},${from.y} C${middle},${from.y} ${middle},${to.y} ${to.left},${to.y}`;
}
