// The Pareto front: a scatter plot of two objectives, or parallel coordinates of more.

import { counted, text } from "../format.js";
import { parallelFigure } from "../plots/parallel.js";
import { axis, color, plain, sample } from "../plots/plot.js";

const MOST_POINTS = 2000;
const MOST_LINES = 500;

export function objectiveNames({ goal, fitness }) {
  return goal.map((_, at) => fitness.formula?.[at] ?? `Objective ${at + 1}`);
}

export const front = {
  title: "Pareto front",
  describe({ result, spec }) {
    const members = result.front
      .filter((member) => member.fitness)
      .sort((a, b) => a.fitness[0] - b.fitness[0]);
    if (!members.length) return null;
    const names = objectiveNames(spec);
    const titles = names.map((name, at) => `${name} (${spec.goal[at].slice(0, 3)})`);
    return {
      figure: () => (names.length === 2 ? scatter : lines)(members, titles),
      caption: `${counted(members.length, "candidate")} that no other beats in every objective.`,
      rows: [[...names, "Candidate"], members.map(({ fitness, x }) => [...fitness, x])],
    };
  },
};

function scatter(members, titles) {
  const shown = sample(members, MOST_POINTS);
  const [x, y] = [0, 1].map((at) => shown.map((member) => member.fitness[at]));
  const trace = {
    x,
    y,
    mode: "markers",
    text: shown.map((member) => plain(text(member.x))),
    hovertemplate: "%{x:.6~g}, %{y:.6~g}<br>%{text}<extra></extra>",
    marker: { color: color("accent", 0.85), size: shown.length > 300 ? 4 : 7 },
  };
  return { traces: [trace], layout: { xaxis: axis(titles[0]), yaxis: axis(titles[1]) } };
}

function lines(members, titles) {
  const columns = titles.map((name, at) => ({ name, read: (member) => member.fitness[at] }));
  const line = { color: color("accent", members.length > 50 ? 0.3 : 0.7), width: 1 };
  return parallelFigure(columns, [{ name: "Front", rows: sample(members, MOST_LINES), line }]);
}
