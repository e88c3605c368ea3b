// The API key: asking for it, keeping it and forgetting it.

import { h } from "./dom.js";
import { notice } from "./widgets/card.js";
import { ask } from "./widgets/dialog.js";

const STORED = "genepool.key";
let forgetButton;
let question;

export const storedKey = () => sessionStorage.getItem(STORED) ?? localStorage.getItem(STORED);

export function watchKey(button) {
  forgetButton = button;
  button.hidden = !storedKey();
  button.onclick = () => {
    forget();
    location.reload();
  };
}

/** Resolve to whether a key was given. Requests that are refused together share one question. */
export function askForKey() {
  question ??= askOnce().finally(() => (question = null));
  return question;
}

function forget() {
  sessionStorage.removeItem(STORED);
  localStorage.removeItem(STORED);
  forgetButton.hidden = true;
}

function askOnce() {
  const wasRefused = Boolean(storedKey());
  forget();
  const key = h("input", { type: "password", required: true, pattern: " *[!-~]+ *" });
  const remember = h("input", { type: "checkbox" });
  return ask({
    title: "Enter your API key",
    action: "Continue",
    lasting: true,
    content: [
      wasRefused && notice("error", "The service did not accept that key."),
      h("label", { class: "field" }, "API key", key),
      h("p", { class: "hint" }, "Make one with ", h("code", {}, "genepool keys create"), "."),
      h("label", { class: "check" }, remember, "Remember it after this tab is closed"),
    ],
    onSubmit() {
      (remember.checked ? localStorage : sessionStorage).setItem(STORED, key.value.trim());
      forgetButton.hidden = false;
    },
  });
}
