// One job: where it stands, how it converges, and what it has found.

import { ApiError, get, request } from "../api.js";
import { fill, h, refill } from "../dom.js";
import { bestPanel } from "../job/best.js";
import { controlsPanel } from "../job/controls.js";
import { convergencePanel } from "../job/convergence.js";
import { resultReader } from "../job/results.js";
import { leadingRun, runsPanel } from "../job/runs.js";
import { scoringPanel } from "../job/scoring.js";
import { explanation, heading, keyFigures } from "../job/summary.js";
import { picturesFor } from "../pictures/index.js";
import { readHistory } from "../plots/history.js";
import { poll, refreshNow } from "../poll.js";
import { notice } from "../widgets/card.js";
import { isActive, nameOf } from "../widgets/status.js";

const POINTS = 800;
const SPEC_LIFETIME = 30_000;

/**
 * A panel is `{element, update(view)}`. The view has the job's `status`, `spec` and `result`,
 * the `run` that is shown, and its `history`.
 */
export async function show({ root, signal, id }) {
  const path = `/v1/jobs/${id}`;
  const [title, why, overview, trouble] = ["title", "stack", "card", "stack"].map((kind) =>
    h("div", { class: kind }),
  );
  const controls = controlsPanel(id, trouble);
  const results = resultReader(path, signal);
  let panels, spec, etag, chosenRun, shownState;

  addEventListener("refresh", () => (shownState = etag = null), { signal });

  function chooseRun(run) {
    chosenRun = run;
    refreshNow();
  }

  function layOut() {
    const [convergence, found] = [convergencePanel(spec, chooseRun), picturesFor(spec)];
    const all = [scoringPanel(id, spec), convergence, ...found, bestPanel(spec), runsPanel(spec)];
    panels = all.filter(Boolean);
    const grid = h(
      "div",
      { class: "panels" },
      panels.map((panel) => panel.element),
    );
    const head = h("div", { class: "head" }, title, controls.element);
    fill(root, head, trouble, why, overview, results.note, grid);
  }

  async function showStatus(status) {
    // A spec can be large, and changes only when the job is resumed.
    const state = isActive(status) ? Math.floor(Date.now() / SPEC_LIFETIME) : status.updated_at;
    if (state !== shownState) spec = await get(`${path}/spec`, signal);
    shownState = state;
    if (!panels) layOut();
    document.title = `${nameOf(status)} · Genepool`;
    refill(title, heading(status, spec));
    refill(why, explanation(status, spec));
    refill(overview, keyFigures(status, spec));
    controls.update({ status, spec });
  }

  async function showRecords(status) {
    const result = await results.read(status);
    const run = chosenRun ?? leadingRun(result);
    const history = await readHistory(id, run, POINTS, signal);
    const view = { status, spec, result, run, history, signal };
    controls.update(view);
    await Promise.all(panels.map((panel) => panel.update(view)));
  }

  let interval;
  await poll(signal, async () => {
    const asked = chosenRun;
    const response = await request(path, {
      signal,
      headers: etag ? { "If-None-Match": etag } : {},
    });
    if (response.status === 304) return interval;
    const status = await response.json();
    await showStatus(status);
    await showRecords(status).catch((error) => {
      if (!(error instanceof ApiError) || error.isPassing) throw error;
      why.append(notice("error", `The job's records could not be read. ${error.message}`));
    });
    etag = asked === chosenRun ? response.headers.get("ETag") : null;
    return (interval = isActive(status) ? 1 : 3);
  });
}
