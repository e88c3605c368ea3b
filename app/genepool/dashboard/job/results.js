// Reads a job's result, and leaves a large one alone while the job runs.

import { readText } from "../api.js";
import { h } from "../dom.js";
import { refreshNow } from "../poll.js";
import { notice } from "../widgets/card.js";
import { isActive } from "../widgets/status.js";

const LARGEST_LIVE = 300_000;

/** The reader gives the result. `note` is shown while that is an earlier one. */
export function resultReader(path, signal) {
  const again = h("button", { class: "quiet", onclick: refreshNow }, "Read it now");
  const note = notice("info", "The result is large, so it is next read at the end. ", again);
  let large;

  note.hidden = true;
  addEventListener("refresh", () => (large = null), { signal });

  async function read(status) {
    if (large && isActive(status)) return large;
    const text = await readText(`${path}/result`, signal);
    const result = JSON.parse(text);
    large = isActive(status) && text.length > LARGEST_LIVE ? result : null;
    note.hidden = !large;
    return result;
  }
  return { note, read };
}
