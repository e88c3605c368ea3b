// What a new job can start from: the project's examples, a black box, or an earlier job.

import { get, readText, request } from "../api.js";
import { upload } from "./dataset.js";
import { isObject, parse } from "./json.js";

const BLACK_BOX = {
  goal: "maximize",
  encoding: {
    type: "mixed",
    variables: {
      temperature: { type: "real", low: 300, high: 500, step: 0.5 },
      catalyst: { type: "categorical", choices: ["nickel", "copper"] },
    },
  },
  stop: { evaluations: 100 },
};
const OWN = [
  { name: "your endpoint scores candidates", fitness: { type: "http", url: "" } },
  { name: "you score candidates, by ask and tell", fitness: { type: "external" } },
];

const readJson = async (path) => parse(await readText(path));

/** Each is `{name, type, load()}`. */
export async function listStarters() {
  const examples = await get("/dashboard/examples.json");
  return [
    ...OWN.map(({ name, fitness }) => ({
      name,
      type: fitness.type,
      load: async () => structuredClone({ fitness, ...BLACK_BOX }),
    })),
    ...examples.map(({ file, name, type }) => ({ name, type, load: () => loadExample(file) })),
  ];
}

async function loadExample(file) {
  const job = await readJson(`/dashboard/examples/${file}`);
  if (job.fitness.dataset?.startsWith("@")) {
    const filename = job.fitness.dataset.slice(1);
    const content = await (await request(`/dashboard/examples/${filename}`)).blob();
    job.fitness.dataset = await upload(new File([content], filename));
  }
  return job;
}

export async function loadClone(id) {
  const spec = await readJson(`/v1/jobs/${encodeURIComponent(id)}/spec`);
  if (spec.derived?.encoding) delete spec.encoding; // the problem gives it again
  const withoutNulls = (part) =>
    isObject(part)
      ? Object.fromEntries(Object.entries(part).filter(([, value]) => value !== null))
      : part;
  return withoutNulls(
    Object.fromEntries(Object.entries(spec).map(([name, part]) => [name, withoutNulls(part)])),
  );
}
