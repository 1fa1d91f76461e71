// What can be done with dead letters. Each asks first, and resolves to whether it was done.
import { post } from "./api.js";
import { plural } from "./format.js";
import { ask, checkbox, nameField } from "./forms.js";
import { notify } from "./parts.js";

export function replay(choice, what) {
  return ask({
    title: `Replay ${what}?`, verb: "Replay",
    text: "A replay uses today's templates and gets fresh attempts. One that fails again becomes a new dead letter.",
    fields: [
      nameField("Redirect to another rule or action", "to", "targets", { placeholder: "Where it was going" }),
      checkbox("force", "Send even what a later delivery of the same key has superseded"),
    ],
  }, async ({ to, force }) => {
    const { queued, superseded } = await post("replay", { ...choice, to: to.trim(), force: Boolean(force) });
    notify(`Queued ${plural(queued, "dead letter")} for replay.${superseded ? ` Left ${superseded} that a later delivery has superseded.` : ""}`);
  });
}

export function purge(choice, what) {
  return ask({ title: `Purge ${what}?`, verb: "Purge", tone: "bad", text: "What is purged is never delivered. This cannot be undone." }, async () => {
    const { purged } = await post("purge", choice);
    notify(`Purged ${plural(purged, "dead letter")}.`);
  });
}
