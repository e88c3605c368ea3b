// The buttons that act on a job.

import { download, post, request } from "../api.js";
import { fill, h } from "../dom.js";
import { refreshNow } from "../poll.js";
import { notice } from "../widgets/card.js";
import { ask } from "../widgets/dialog.js";
import { isActive, isOpen, nameOf } from "../widgets/status.js";
import { askToExtend } from "./extension.js";

export const isBlackBox = (spec) => ["http", "external"].includes(spec.fitness.type);

/** A refusal is shown in `trouble`. */
export function controlsPanel(id, trouble) {
  const path = `/v1/jobs/${id}`;
  let view;

  function button(words, action, kind) {
    const onclick = async () => {
      fill(trouble);
      await action().catch((error) => fill(trouble, notice("error", error.message)));
      refreshNow();
    };
    return h("button", { onclick, class: kind }, words);
  }

  const save = (words, route, name) =>
    button(words, () => download(`${path}/${route}`, `${id}-${name}`), "quiet");
  const saveHistory = (run = view.run ?? 0) =>
    download(`${path}/history?format=csv&run=${run}`, `${id}-history-${run}.csv`);
  const evaluations = save("Evaluations (CSV)", "evaluations?format=csv", "evaluations.csv");
  const downloads = menu("Download", [
    save("Result (JSON)", "result", "result.json"),
    button("History (CSV)", saveHistory, "quiet"),
    evaluations,
    save("Spec (JSON)", "spec", "spec.json"),
  ]);
  // One button for both, so that the focus stays on it.
  const toggle = button("", () => post(`${path}/${isActive(view.status) ? "pause" : "resume"}`));
  const cancel = button("Cancel", () => post(`${path}/cancel`));
  const extend = button("Extend", () => askToExtend(view.status, view.spec));
  const clone = h("a", { class: "button", href: `#/new?from=${id}` }, "Clone");
  const remove = button("Delete", () => askToDelete(view.status), "quiet danger");

  return {
    element: h("div", { class: "tools" }, toggle, cancel, extend, clone, downloads, remove),
    update(changes) {
      view = { ...view, ...changes };
      toggle.textContent = isActive(view.status) ? "Pause" : "Resume";
      toggle.hidden = view.status.status === "succeeded";
      extend.hidden = view.status.stop_reason === "optimal";
      cancel.hidden = !isOpen(view.status);
      evaluations.hidden = !isBlackBox(view.spec);
    },
  };
}

function menu(title, items) {
  const summary = h("summary", { class: "button" }, title);
  const close = () => {
    element.open = false;
    summary.focus();
  };
  const element = h("details", { class: "menu" }, summary, h("div", { onclick: close }, items));
  element.addEventListener("keydown", (event) => event.key === "Escape" && close());
  element.addEventListener("focusout", ({ relatedTarget }) => {
    if (relatedTarget && !element.contains(relatedTarget)) element.open = false;
  });
  return element;
}

async function askToDelete(job) {
  const isDeleted = await ask({
    title: "Delete this job?",
    content: h(
      "p",
      {},
      h("strong", {}, nameOf(job)),
      " and all its results will be gone for good.",
    ),
    action: "Delete",
    tone: "primary danger",
    onSubmit: () => request(`/v1/jobs/${job.id}`, { method: "DELETE" }),
  });
  if (isDeleted) location.hash = "#/";
}
