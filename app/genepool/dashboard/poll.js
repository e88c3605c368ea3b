// Keeps a page up to date, through outages, and only while someone can see it.

const REST_PER_WORK = 3;
const LONGEST_REST = 4000;
const outage = document.querySelector("#outage");

export const refreshNow = () => dispatchEvent(new Event("refresh"));

/** Repeat `refresh` until `signal` aborts. It returns the seconds to wait before the next time. */
export async function poll(signal, refresh) {
  let isWanted;
  addEventListener("refresh", () => (isWanted = true), { signal });
  signal.addEventListener("abort", () => (outage.hidden = true));
  while (!signal.aborted) {
    isWanted = false;
    const started = performance.now();
    const seconds = await attempt(refresh);
    // A large job or a busy service is asked less often.
    const rest = Math.min(REST_PER_WORK * (performance.now() - started), LONGEST_REST);
    if (!isWanted) await sleep(Math.max(1000 * seconds, rest), signal);
  }
}

async function attempt(refresh) {
  try {
    const seconds = await refresh();
    outage.hidden = true;
    return seconds;
  } catch (error) {
    if (!error.isPassing) throw error;
    outage.textContent = `${error.message}. This page will catch up by itself.`;
    outage.hidden = false;
    return 2;
  }
}

async function sleep(milliseconds, signal) {
  const listening = new AbortController();
  await new Promise((resolve) => {
    const wake = () => document.hidden || resolve();
    setTimeout(wake, milliseconds);
    for (const name of ["refresh", "visibilitychange"]) {
      addEventListener(name, wake, { signal: listening.signal });
    }
    signal.addEventListener("abort", resolve, { signal: listening.signal });
  });
  listening.abort();
}
