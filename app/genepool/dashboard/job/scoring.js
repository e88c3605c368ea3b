// Ask and tell by hand, for an `external` job.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { refreshNow } from "../poll.js";
import { card, notice } from "../widgets/card.js";
import { isActive } from "../widgets/status.js";

const LEASE_SECONDS = 86_400;
const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

export function scoringPanel(id, spec) {
  if (spec.fitness.type !== "external") return null;
  const path = `/v1/jobs/${id}`;
  const [list, trouble] = [h("div", { class: "stack" }), h("div", { class: "stack" })];
  const take = h("button", { class: "primary", onclick: explained(ask) }, "Ask for a candidate");
  const hint = h("p", { class: "hint" }, "A candidate is yours for a day, even after a reload.");
  const element = card("Score candidates", take, hint, list, trouble);
  element.classList.add("whole");

  // The service hands a candidate out once, so the browser must remember which it holds.
  const storageKey = `genepool-candidates-${id}`;
  const held = () => JSON.parse(localStorage.getItem(storageKey) ?? "[]");

  function hold(candidates) {
    if (candidates.length) localStorage.setItem(storageKey, JSON.stringify(candidates));
    else localStorage.removeItem(storageKey);
  }

  function explained(action) {
    return (event) => {
      event.preventDefault();
      fill(trouble);
      action().catch((error) => fill(trouble, notice("error", error.message)));
    };
  }

  async function ask() {
    const [candidate] = (await post(`${path}/ask`, { lease_seconds: LEASE_SECONDS })).candidates;
    if (!candidate) throw new Error("There is none until those that are out have their scores.");
    if (held().some((each) => each.id === candidate.id)) return;
    hold([...held(), candidate]);
    list.appendChild(rowOf(candidate)).querySelector("input").focus();
  }

  function rowOf(candidate) {
    const tell = (read) =>
      explained(async () => {
        const results = [{ id: candidate.id, ...read() }];
        const [refusal] = (await post(`${path}/tell`, { results })).rejected;
        hold(held().filter((each) => each.id !== candidate.id));
        row.remove();
        take.focus();
        refreshNow();
        if (refusal) throw new Error(`${refusal.id}: ${refusal.reason}`);
      });
    const row = candidateForm(candidate, spec.goal, tell);
    return row;
  }

  fill(list, held().map(rowOf));
  return {
    element,
    update({ status }) {
      take.hidden = !isActive(status);
      element.hidden = take.hidden && !list.children.length;
    },
  };
}

/** `tell(read)` gives the handler that sends the result which `read` returns. */
function candidateForm({ id, x }, goal, tell) {
  const names = Array.isArray(goal) ? goal.map((_, at) => `Objective ${at + 1}`) : ["Fitness"];
  const inputs = names.map((name) => h("input", { "aria-label": name, placeholder: name }));

  function score() {
    const scores = inputs.map((input) => numberIn(input.value.trim()));
    return { fitness: Array.isArray(goal) ? scores : scores[0] };
  }
  const skip = tell(() => ({ error: "Given no score in the dashboard" }));
  return h(
    "form",
    { class: "candidate tools", "aria-label": `Candidate ${id}`, onsubmit: tell(score) },
    h("code", {}, JSON.stringify(x, null, 1)),
    inputs,
    h("button", {}, "Tell"),
    h("button", { type: "button", class: "quiet", onclick: skip }, "No score"),
  );
}

/** Stricter than a number field, which may read "1,5" as 15. */
function numberIn(text) {
  if (!DECIMAL.test(text)) throw new Error("A score is a number such as 61.5, with no comma.");
  return Number(text);
}
