// The view of silences.
import { get, post, remove } from "./api.js";
import { el, fill } from "./dom.js";
import { between, clock } from "./format.js";
import { actionForm, ask, field, input, nameField } from "./forms.js";
import { loader } from "./loader.js";
import { badge, button, empty, heading, mistakes, notify, stamp } from "./parts.js";

export function silencesView(params, lifetime) {
  const [mistake, report] = mistakes();
  const results = el("div");
  const form = actionForm("form.card.stack", add,
    el("h2", "Add a silence"),
    el("div.fields",
      nameField("Rule", "rule", "rules", { value: params.rule, placeholder: "Every rule" }),
      field("Only events that match", input("when", { placeholder: "site == 'north'" }, "mono"))),
    el("div.fields",
      field("For, such as 90m, 2h or 7d", input("for", { value: "2h", required: true })),
      field("Starting, if not now", input("from", { type: "datetime-local" })),
      field("Comment", input("comment", { placeholder: "Why, and who to ask" }))),
    el("div.row", el("button.primary", "Add silence")));

  async function add({ rule, when, from, for: span, comment }) {
    const order = { rule: rule.trim(), when: when.trim(), for: span.trim(), comment, from: from ? new Date(from) : undefined };
    const send = async (all) => {
      const { until } = await post("silences", { ...order, all });
      notify(`Added a silence until ${clock(until)}.`);
      form.reset();
      reload();
    };
    if (order.rule || order.when) return send(false);
    const text = "With no rule and no condition, nobody is notified of anything until it ends.";
    await ask({ title: "Silence everything?", text, verb: "Silence everything", tone: "bad" }, () => send(true));
  }

  async function end({ id }) {
    const ended = await ask({ title: "End this silence?", text: "What it has dropped is not sent afterwards.", verb: "End silence" }, async () => {
      await remove("silences", { id });
      notify("Ended the silence.");
    });
    reload();
    if (ended) form.closest("main")?.focus({ preventScroll: true });
  }

  const reload = loader(lifetime, async (signal) => {
    const { silences } = await get("silences", {}, signal);
    fill(results, silences.length
      ? el("ol.card.list", silences.reverse().map((s) => entry(s, () => end(s))))
      : empty("No silences", "None is in force or scheduled, in the store or in the configuration."));
  }, report);

  return el("div.stack", heading("Silences", "A silence drops what rules would notify of, for a time, on every replica."), form, mistake, results);
}

function entry(s, onEnd) {
  const now = Date.now();
  return el("li.entry.plain",
    el("div.stack.tight",
      el("p.row", s.pending ? badge("scheduled", "neutral") : badge("active", "warn"), el("strong", s.rule ?? "Every rule"), s.when && el("code", s.when)),
      s.comment && el("p", s.comment),
      el("p.muted.small", ...(s.from ? ["From ", stamp(s.from), " until "] : ["Until "]), stamp(s.until), !s.pending && ` · ${between(now, s.until)} left`)),
    el("div.row.actions", s.configured ? el("span.muted.small", "To end it, edit the configuration") : button("End…", onEnd, "slim")));
}
