// Values as they are shown. Text reaches the page only through `element`, and so is never read as HTML.
"use strict";

const PARTS = ["low", "high", "error", "limit", "ceiling", "isLimit"];
const DASH = "–";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

function byId(id) {
  return document.getElementById(id);
}

function isNumeric(column) {
  return column.kind === "number" || column.kind === "integer";
}

function partsOf(column) {
  return PARTS.map((part) => column[part]).filter(Boolean);
}

function counted(number) {
  return number.toLocaleString("en");
}

function withUnit(text, column) {
  return column.unit ? `${text} [${column.unit}]` : text;
}

/** The name and meaning of the quantity whose median a column is. */
function quantityOf(column) {
  return { name: column.name.replace(/_p50$/, ""), meaning: column.meaning.replace(/: median$/, "") };
}

/** A number to the decimals given, or else to four figures. */
function formatted(value, decimals) {
  const size = Math.abs(value);
  let text;
  if (size >= 1e7 || (size > 0 && size < 1e-4 && !(decimals <= 6))) text = value.toExponential(2);
  else text = value.toFixed(Math.min(decimals ?? (size ? Math.max(0, 3 - Math.floor(Math.log10(size))) : 0), 8));
  return text.replace(/^-(?=[0.]*$)/, "").replaceAll("-", "−");
}

/** A quantity's value in a row, with its errors; or its upper limit, if that is all that is known. */
function reading(column, row) {
  const value = row(column.name);
  const limit = row(column.ceiling) ?? (row(column.isLimit) ? value : value === null ? row(column.limit) : null);
  if (limit !== null) return { value: limit, isLimit: true };
  if (value !== null && row(column.low) !== null) return { value, minus: value - row(column.low), plus: row(column.high) - value };
  return { value, minus: row(column.error), plus: row(column.error) };
}

function cell(column, row) {
  const { value, minus, plus, isLimit } = reading(column, row);
  if (value === null) return DASH;
  if (column.kind === "boolean") return value ? "yes" : "no";
  if (column.kind === "list") return breakable(value.join(", "));
  if (column.kind !== "number") return breakable(String(value));
  if (isLimit) return `< ${formatted(value, column.name.startsWith("log_") ? 2 : undefined)}`;
  if (!(plus > 0 || minus > 0)) return formatted(value, ["ra", "dec"].includes(column.name) ? 5 : undefined);
  const decimals = Math.max(0, 1 - Math.floor(Math.log10(Math.max(minus, plus))));
  const [middle, above, below] = [value, plus, minus].map((each) => formatted(each, decimals));
  if (above === below) return `${middle} ± ${above}`;
  return element("span", {}, middle, element("span", { className: "errors" }, element("sup", {}, ` +${above}`), element("sub", {}, ` −${below}`)));
}

/** A name that may wrap after its underscores. */
function breakable(name) {
  return name.split(/(?<=_)(?=[^_]{3})/).flatMap((word) => [word, element("wbr")]);
}

function heading(column) {
  return element("span", { title: column.meaning }, breakable(column.name), column.unit && element("small", {}, column.unit));
}

/** The terms of a list that says what some columns mean. */
function legend(columns) {
  return columns.map((column) => {
    const sentences = [
      withUnit(column.meaning, column),
      column.low && "The errors reach to the 16th and 84th percentiles",
      column.error && `After ±: ${column.errorMeaning}`,
      (column.limit || column.ceiling) && `After <: ${[column.limitMeaning, column.ceilingMeaning].filter(Boolean).join("; or ")}`,
    ];
    return element("div", {}, element("dt", {}, column.name), element("dd", {}, `${sentences.filter(Boolean).join(". ")}.`));
  });
}
