// A job's runs side by side, and how far they agree.

import { h, refill } from "../dom.js";
import { number } from "../format.js";
import { card, figures } from "../widgets/card.js";
import { table } from "../widgets/table.js";

/** The run that holds the job's best candidate. */
export function leadingRun({ best, runs }) {
  const leads = (run) =>
    run.best?.fitness === best?.fitness && run.best?.feasible === best?.feasible;
  return runs.find(leads)?.run ?? 0;
}

export function runsPanel(spec) {
  if (spec.runs === 1) return null;
  const [overview, each, chosen] = [h("div"), table(), table()];

  function update({ result: { runs, agreement } }) {
    refill(overview, agreement && describeAgreement(agreement, runs.length));
    const row = (run) => [
      String(run.run),
      run.best?.fitness,
      run.generation,
      run.evaluations,
      run.stop_reason,
    ];
    each.show(["Run", "Best", "Generation", "Evaluations", "Stopped by"], runs.map(row));
    chosen.show(
      ["Item", "Runs that chose it"],
      agreement?.items?.map(({ item, runs }) => [item, runs]) ?? [],
    );
  }
  return {
    element: card(spec.migration ? "Islands" : "Runs", null, overview, each, chosen),
    update,
  };
}

function describeAgreement(agreement, runs) {
  return figures(
    ["At the best", number(agreement.runs_at_best), `of ${runs}`],
    ["Distinct answers", number(agreement.distinct_candidates)],
    ["Mean", number(agreement.mean, 4), `± ${number(agreement.std, 2)}`],
  );
}
