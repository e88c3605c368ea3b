// The test compiles this strictly, and runs it against the service whose URL it is given.
import createClient from "openapi-fetch";
import type { paths, webhooks } from "./schema.js";

declare const process: { argv: string[] };
type Event = webhooks["job"]["post"]["requestBody"]["content"]["application/json"];
export const bestOf = (event: Event): number | null => event.data.best_fitness;

const api = createClient<paths>({ baseUrl: process.argv[2] });
const submitted = await api.POST("/v1/jobs", {
  body: {
    goal: "minimize",
    encoding: { type: "real", length: 2, low: 0, high: 1 },
    fitness: { type: "external" },
    algorithm: { type: "steady_state" },
    stop: { evaluations: 8 },
  },
});
const params = { path: { id: submitted.data!.id } };
for (;;) {
  const asked = (await api.POST("/v1/jobs/{id}/ask", { params, body: { count: 4 } })).data!;
  if (asked.status !== "running") break;
  const results = asked.candidates.map(({ id, x }) => ({ id, fitness: (x as number[])[0] }));
  await api.POST("/v1/jobs/{id}/tell", { params, body: { results } });
}
const { best, report } = (await api.GET("/v1/jobs/{id}/result", { params })).data!;
const { items } = (await api.GET("/v1/jobs/{id}/evaluations", { params })).data!;
const scores = items.map((item) => item.fitness);
console.log(JSON.stringify({ best: best!.fitness, scores, importance: report!.importance }));
