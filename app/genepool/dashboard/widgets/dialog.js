// A modal question.

import { fill, h } from "../dom.js";
import { notice } from "./card.js";

/**
 * Resolve to whether the user went ahead. If `onSubmit` throws, the dialog stays and says why.
 * A `lasting` one stays open when the page changes.
 */
export function ask({ title, content, action, onSubmit, tone = "primary", lasting = false }) {
  const failure = h("div");
  const submit = h("button", { class: tone }, action);
  const back = h("button", { type: "button", onclick: () => dialog.close() }, "Close");
  const form = h("form", {}, h("h2", {}, title), content, failure, h("footer", {}, back, submit));
  const dialog = h("dialog", { "aria-label": title, class: lasting && "lasting" }, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      await onSubmit();
      dialog.close("done");
    } catch (error) {
      fill(failure, notice("error", error.message));
    }
  };
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "done");
    };
  });
}
