// A job's definition as JSON text, and the values at paths within it.

const LINE_WIDTH = 56;

/** A whole number past 2^53, such as a seed, keeps its digits. */
export function parse(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, context) => {
    const isLong = /^-?\d+$/.test(context?.source) && !Number.isSafeInteger(value);
    return isLong ? JSON.rawJSON(context.source) : value;
  });
}

export const isObject = (value) =>
  value !== null && typeof value === "object" && !Array.isArray(value) && !JSON.isRawJSON?.(value);

/** Indent, but keep on one line whatever is short, and every list of plain values or of lists. */
export function pretty(value, indent = "") {
  const isList = Array.isArray(value);
  if (!isList && !isObject(value)) return JSON.stringify(value);
  const inner = `${indent}  `;
  const parts = Object.entries(value).map(
    ([name, each]) => (isList ? "" : `${JSON.stringify(name)}: `) + pretty(each, inner),
  );
  const [open, close] = isList ? "[]" : "{}";
  const line = parts.join(", ");
  if (line.length <= LINE_WIDTH || (isList && !value.some(isObject))) return open + line + close;
  return `${open}\n${inner}${parts.join(`,\n${inner}`)}\n${indent}${close}`;
}

export const valueAt = (root, path) => path.reduce((value, step) => value?.[step], root);

/** Make the objects on the way as needed. A value of undefined removes the field. */
export function setAt(root, path, value) {
  let owner = root;
  for (const step of path.slice(0, -1)) {
    if (!isObject(owner[step]) && !Array.isArray(owner[step])) owner[step] = {};
    owner = owner[step];
  }
  if (value === undefined) delete owner[path.at(-1)];
  else owner[path.at(-1)] = value;
}
