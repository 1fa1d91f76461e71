// One column of the flow. Its cards are kept from one sample to the next, and so is the focus.
import { el, fill, say } from "./dom.js";
import { whole } from "./format.js";

export class Column {
  offset = 0;
  /** The nodes on show, each with its card, by key. */
  nodes = new Map();
  #list = el("ul");
  #range = el("span.muted.small");
  #none = el("p.muted");
  #pager;
  #onPick;
  #page;

  constructor(title, pageSize, onTurn, onPick) {
    const turn = (pages, label, sign) => el("button.slim", {
      type: "button", "aria-label": `${label} ${title.toLowerCase()}`,
      onclick: () => {
        const offset = this.offset + pages * pageSize;
        if (offset < 0 || offset >= this.#page.matching) return;
        this.offset = offset;
        onTurn();
      },
    }, sign);
    this.#onPick = onPick;
    this.#pager = el("span.inline.push", { hidden: true }, turn(-1, "Previous", "‹"), turn(1, "Next", "›"));
    this.element = el(`section.column.${title.toLowerCase()}`,
      el("header.row", el("h2", title), this.#range, this.#pager), this.#list, this.#none);
  }

  show(page, nodes, picked) {
    this.#page = page;
    this.offset = page.offset;
    const end = page.offset + nodes.length;
    this.#pager.hidden = nodes.length === page.matching;
    this.#pager.firstChild.ariaDisabled = String(page.offset === 0);
    this.#pager.lastChild.ariaDisabled = String(end >= page.matching);
    if (!this.#pager.hidden) say(this.#range, `${whole(page.offset + 1)}–${whole(end)} of ${whole(page.matching)}`);
    else say(this.#range, page.matching < page.total ? `${page.matching} of ${whole(page.total)}` : whole(page.total));
    say(this.#none, nodes.length ? "" : page.total ? "None matches." : "None is configured.");

    for (const node of nodes) {
      node.card = this.nodes.get(node.key)?.card ?? this.#card(node);
      node.card.classList.toggle("troubled", Boolean(node.troubled));
      if (node.picks) node.card.firstChild.ariaPressed = String(picked[node.picks[0]] === node.picks[1]);
      fill(node.card.lastChild, node.details);
    }
    this.nodes = new Map(nodes.map((node) => [node.key, node]));
    this.#arrange(nodes.map((node) => node.card));
  }

  #card({ key, name, link, picks }) {
    const label = link
      ? el("a.name.clip", { href: link, title: `History of ${name}` }, name)
      : el("button.name.clip", { type: "button", title: `Only the rules of ${picks[1]}`, onclick: () => this.#onPick(...picks) }, name);
    // All of the card is the target, unless its text is being selected.
    const onclick = (event) => event.target !== label && getSelection().isCollapsed && label.click();
    return el("li.card.node", { "data-key": key, onclick }, label, el("div.details"));
  }

  #arrange(cards) {
    const now = this.#list.children;
    if (now.length === cards.length && cards.every((card, i) => card === now[i])) return;
    const focused = document.activeElement;
    fill(this.#list, cards);
    if (this.#list.contains(focused)) focused.focus({ preventScroll: true });
  }
}
