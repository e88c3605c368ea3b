// The layout of a job's form. A setting that is not placed here goes under "More".

import { h } from "../dom.js";
import { card } from "../widgets/card.js";
import { fieldsOf, fold } from "./fields.js";

const PROBLEM = ["fitness", "goal", "encoding", "constraints", "data"];
const SEARCH = ["algorithm", "runs", "seed"];
const LABELS = ["name", "tags"];

export function sectionsOf(form) {
  const job = form.schemas.named("Job");
  const grid = (fields) => h("div", { class: "fields" }, fields);
  const fields = (names) => grid(fieldsOf(form, [], job, names));
  const placed = [...PROBLEM, ...SEARCH, ...LABELS, "stop", "derived"]; // the last is not for editing
  const others = Object.keys(job.properties).filter((name) => !placed.includes(name));
  const limits = grid(fieldsOf(form, ["stop"], form.schemas.named("Stop")));
  return [
    card("Problem", null, fields(PROBLEM)),
    card("Search", null, fields(SEARCH)),
    card(
      "When to stop",
      null,
      h("div", { "data-path": '["stop"]' }, limits, h("p", { class: "error" })),
    ),
    card("Details", null, fields(LABELS), fold("More", fields(others))),
  ];
}
