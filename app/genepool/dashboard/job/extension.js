// The dialog that gives a job new limits, or mends the settings of its endpoint.

import { post } from "../api.js";
import { h } from "../dom.js";
import { showErrors, unreadableFields } from "../form/errors.js";
import { fieldsOf, fold } from "../form/fields.js";
import { loadSchemas } from "../form/schemas.js";
import { ask } from "../widgets/dialog.js";

export async function askToExtend(status, spec) {
  const schemas = await loadSchemas();
  const changes = { stop: suggestLimits(status, spec.stop), fitness: {} };
  const form = { schemas, draft: changes, changed() {} };
  const fields = (name, schema) =>
    h("div", { class: "fields" }, fieldsOf(form, [name], schemas.named(schema)));
  const endpoint = spec.fitness.type === "http" && fields("fitness", "EndpointChanges");
  const content = h(
    "div",
    { class: "stack" },
    h(
      "p",
      { class: "hint" },
      "The job goes on from where it is. Limits are totals; an empty one is lifted.",
    ),
    fields("stop", "Stop"),
    endpoint && fold("Change the endpoint's settings", endpoint),
  );
  const lifted = Object.fromEntries(Object.keys(spec.stop).map((name) => [name, null]));

  async function onSubmit() {
    if (unreadableFields(content).length) throw new Error("A field is not valid JSON");
    try {
      await post(`/v1/jobs/${status.id}/resume`, {
        ...changes,
        stop: { ...lifted, ...changes.stop },
      });
    } catch (error) {
      showErrors(content, error.errors);
      throw error;
    }
  }
  await ask({ title: "Extend the job", content, action: "Extend", onSubmit });
}

/** Get the rule that ended the job out of the way. */
function suggestLimits({ stop_reason: reason }, stop) {
  if (reason === "target") return { ...stop, target: null };
  const rule = reason === "stall" ? "stall_generations" : reason;
  return rule in stop ? { ...stop, [rule]: 2 * stop[rule] || 1 } : { ...stop };
}
