// The list of jobs, with filters and live progress.

import { get } from "../api.js";
import { fill, h, refill } from "../dom.js";
import { ago, number } from "../format.js";
import { poll, refreshNow } from "../poll.js";
import { emptyState } from "../widgets/card.js";
import { choice } from "../widgets/choice.js";
import {
  badge,
  bestOf,
  isActive,
  isOpen,
  linkTo,
  nameOf,
  progressOf,
  tagsOf,
} from "../widgets/status.js";

const PAGE_SIZE = 50;
const FILTERS = {
  "": "All",
  "queued,running": "Active",
  paused: "Paused",
  succeeded: "Succeeded",
  failed: "Failed",
  cancelled: "Cancelled",
};
const STOPS = {
  target: "Target reached",
  stall: "No further gain",
  exhausted: "All tried",
  optimal: "Proven best",
};
const COLUMNS = {
  name: ["Job", (job) => [linkTo(job), tagsOf(job)]],
  state: ["Status", badge],
  progress: ["Progress", (job) => (isOpen(job) && !job.error ? progressOf(job) : outcomeOf(job))],
  "best numeric": [
    "Best",
    (job) => [bestOf(job), job.feasible === false && h("small", {}, "infeasible")],
  ],
  "spent numeric": ["Evaluations", (job) => number(job.evaluations)],
  "age numeric": ["Created", (job) => h("time", { title: job.created_at }, ago(job.created_at))],
};

export async function show({ root, signal, query }) {
  document.title = "Jobs · Genepool";
  const compare = h("button", { disabled: true }, "Compare");
  const list = jobList(compare);
  const [nothing, pager] = [h("div"), h("nav", { class: "pager", "aria-label": "Pages" })];
  const create = h("a", { class: "button primary", href: "#/new" }, "New job");
  const head = h(
    "div",
    { class: "head" },
    h("h1", {}, "Jobs"),
    h("div", { class: "tools" }, compare, create),
  );
  fill(root, head, filters(query), list, nothing, pager);

  await poll(signal, async () => {
    const { items, next } = await get(`/v1/jobs?${apiQuery(query)}`, signal);
    list.show(items);
    refill(nothing, !items.length && explainNothing(query));
    const link = (words, after) =>
      h("a", { class: "button", href: address(query, { after }) }, words);
    // The rest of `next` would hold the older page's times at this moment, and that page is live.
    const older = next !== null && link("Older", parseInt(next, 10));
    refill(pager, query.has("after") && link("Newest", ""), older);
    return items.some(isActive) ? 1 : 3;
  });
}

function address(query, changes) {
  const entries = Object.entries({ ...Object.fromEntries(query), ...changes });
  return `#/?${new URLSearchParams(entries.filter(([, value]) => value !== ""))}`;
}

function apiQuery(query) {
  const isFilter = ([name, value]) => value && ["status", "tag", "after"].includes(name);
  return new URLSearchParams([["limit", PAGE_SIZE], ...[...query].filter(isFilter)]);
}

function filters(query) {
  const change = (name, value) => {
    query.set(name, value);
    query.delete("after");
    history.replaceState(null, "", address(query));
    refreshNow();
  };
  const tag = h("input", {
    type: "search",
    placeholder: "Filter by tag",
    "aria-label": "Filter by tag",
    value: query.get("tag"),
    oninput: () => change("tag", tag.value.trim()),
  });
  const status = choice("Status", FILTERS, query.get("status") ?? "", (value) =>
    change("status", value),
  );
  return h("div", { class: "filters" }, status, tag);
}

/** Rows are kept from one refresh to the next, and with them the focus and the ticks. */
function jobList(compare) {
  const chosen = new Set();
  const body = h("tbody");
  const headings = Object.entries(COLUMNS).map(([kind, [title]]) =>
    h("th", { class: kind }, title),
  );
  const header = h("thead", {}, h("tr", {}, h("th", { "aria-label": "Compare" }), headings));
  const element = h("div", { class: "card jobs", hidden: true }, h("table", {}, header, body));
  let rows = new Map();
  compare.title = "Tick two or more jobs";
  compare.onclick = () => (location.hash = `#/compare?id=${[...chosen]}`);

  function newRow(job) {
    const tick = h("input", { type: "checkbox", checked: chosen.has(job.id) });
    tick.ariaLabel = `Compare ${nameOf(job)}`;
    tick.onchange = () => {
      chosen[tick.checked ? "add" : "delete"](job.id);
      compare.disabled = chosen.size < 2;
      compare.textContent = chosen.size ? `Compare (${chosen.size})` : "Compare";
    };
    const cells = Object.keys(COLUMNS).map((kind) => h("td", { class: kind }));
    return h("tr", {}, h("td", { class: "tick" }, tick), cells);
  }

  element.show = (jobs) => {
    const kept = new Map(jobs.map((job) => [job.id, rows.get(job.id) ?? newRow(job)]));
    for (const [id, row] of rows) if (!kept.has(id)) row.remove();
    rows = kept;
    jobs.forEach((job, at) => {
      const row = rows.get(job.id);
      if (body.children[at] !== row) body.insertBefore(row, body.children[at] ?? null);
      Object.values(COLUMNS).forEach(([, describe], column) =>
        refill(row.cells[column + 1], describe(job)),
      );
    });
    element.hidden = !jobs.length;
  };
  return element;
}

function outcomeOf(job) {
  const stopped = job.stop_reason && (STOPS[job.stop_reason] ?? "Budget spent");
  const words = job.error ?? stopped ?? `Stopped at ${Math.floor(100 * job.progress)}%`;
  return h("small", { class: "outcome", title: job.error }, words);
}

function explainNothing(query) {
  if ([...query.values()].some(Boolean)) {
    return emptyState("No job matches", "Choose another status, or give a whole tag.");
  }
  const start = h("a", { class: "button primary", href: "#/new" }, "Start from an example");
  return emptyState(
    "No jobs yet",
    "Jobs show up here as they run, however they were submitted.",
    start,
  );
}
