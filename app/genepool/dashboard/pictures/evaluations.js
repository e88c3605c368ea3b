// A black box's evaluations as parallel coordinates, with the better ones standing out.

import { get } from "../api.js";
import { counted, number } from "../format.js";
import { parallelFigure } from "../plots/parallel.js";
import { color } from "../plots/plot.js";
import { objectiveNames } from "./front.js";

const MOST_LINES = 600;
const WINDOWS = 6;
const MOST_VARIABLES = 12;

export const evaluations = {
  title: "Evaluations",
  async describe(view) {
    const { spec, result, run } = view;
    const spent = result.runs[run].evaluations;
    const items = await readSample(view, spent);
    if (!items.length) return null;
    const scored = items.filter((item) => item.fitness != null);
    const variables = variablesOf(spec.encoding, items);
    const columns = [...variables.slice(0, MOST_VARIABLES), ...objectivesOf(spec)];
    const whose = spec.runs > 1 ? ` of run ${run}` : "";
    const remarks = [
      `A line for each of ${counted(scored.length, "evaluation")}${whose}`,
      spent > MOST_LINES && `sampled from ${number(spent)}`,
      variables.length > MOST_VARIABLES &&
        `with the first ${MOST_VARIABLES} of ${number(variables.length)} variables`,
    ];
    const failed = items.filter((item) => item.error).map((item) => [item.x, item.error]);
    return {
      figure:
        scored.length > 0 && (() => parallelFigure(columns, groupsOf(scored, spec.goal, result))),
      caption: scored.length > 0 && `${remarks.filter(Boolean).join(", ")}.`,
      rows: [["Without a score", "Why"], failed],
    };
  },
};

/** Read a few windows spread over the run, so that the cost is the same for any job. */
async function readSample({ status, run, signal }, spent) {
  const windows = spent > MOST_LINES ? WINDOWS : 1;
  const limit = MOST_LINES / windows;
  const read = async (_, at) => {
    const first = at && Math.floor((at * (spent - limit)) / (windows - 1));
    // The cursor is the id before the window: for a run's start, one past all of the run before.
    const cursor = first ? `${run}-${first - 1}` : run && `${run - 1}-${10 ** 15 - 1}`;
    const query = `limit=${limit}${cursor ? `&after=${cursor}` : ""}`;
    return (await get(`/v1/jobs/${status.id}/evaluations?${query}`, signal)).items;
  };
  const pages = await Promise.all(Array.from({ length: windows }, read));
  return pages.flat().filter((item) => item.run === run);
}

function variablesOf(encoding, items) {
  if (encoding.variables) {
    return Object.entries(encoding.variables).map(([name, { log }]) => ({
      name,
      log,
      read: ({ x }) => x[name],
    }));
  }
  if (encoding.type === "subset") {
    const labels = Array.isArray(encoding.items)
      ? encoding.items
      : [...Array(encoding.items).keys()];
    return labels.map((name) => ({
      name,
      read: ({ x }) => (x.includes(name) ? "with" : "without"),
    }));
  }
  const length = Math.max(...items.map(({ x }) => x.length));
  return Array.from({ length }, (_, at) => ({ name: `x[${at}]`, read: ({ x }) => x[at] }));
}

function objectivesOf(spec) {
  if (!Array.isArray(spec.goal)) return [{ name: "Fitness", read: ({ fitness }) => fitness }];
  return objectiveNames(spec).map((name, at) => ({ name, read: ({ fitness }) => fitness[at] }));
}

function groupsOf(items, goal, { best, front }) {
  const group = (name, rows, shade, width = 1) => ({ name, rows, line: { color: shade, width } });
  const faint = color("muted", items.length > 100 ? 0.18 : 0.35);
  if (front) {
    const leaders = front.filter((member) => member.fitness).slice(0, MOST_LINES);
    return [group("Evaluated", items, faint), group("Front", leaders, color("accent", 0.6))];
  }
  const sign = goal === "minimize" ? 1 : -1;
  const ranked = items.toSorted((a, b) => sign * (a.fitness - b.fitness));
  const fifth = Math.ceil(ranked.length / 5);
  return [
    group("The rest", ranked.slice(fifth), faint),
    group("Best fifth", ranked.slice(0, fifth), color("accent", 0.55)),
    group("Best", best?.fitness == null ? [] : [best], color("series-1"), 3),
  ];
}
