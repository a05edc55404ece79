// One object: the verdict, its figures and its numbers, with links to its neighbours in the selection.
"use strict";

const RELATED_TITLES = { bands: "Bands", families: "Families of model", lines: "Emission lines", masses: "Black-hole mass by line" };
const STATUS_SUBJECTS = { sources: { status: "" }, spectra: { status: "Host: ", measurement_status: "Lines: " } };

function rowOf(columns, values) {
  const byName = new Map(columns.map(({ name }, i) => [name, values[i]]));
  return (name) => byName.get(name) ?? null;
}

async function showObject(listing, places, isCurrent) {
  const ids = listing.values.get(listing.id);
  const groups = listing.values.get(listing.group);
  const namesakes = ids.flatMap((id, place) => (id === address().get("id") ? [place] : []));
  const place = namesakes.find((each) => [null, groups[each]].includes(address().get(listing.group)));
  if (place === undefined) {
    const back = element("a", { href: addressWith({ id: null, [listing.group]: null }) }, "Back to the list");
    return replaceObject(element("p", { className: "notice" }, `This report has no ${address().get("id")}. `, back));
  }
  const object = await listing.object(place);
  if (!isCurrent()) return;
  const row = rowOf(listing.columns, object.row);
  const related = Object.fromEntries(Object.entries(listing.related).map(([name, columns]) => [name, object.related[name].map((values) => rowOf(columns, values))]));
  const figures = (listing.name === "sources" ? sedFigures : spectrumFigures)(object, row, related);
  const frames = figures.map(({ caption, isSmall }) => {
    const sentences = caption.filter(Boolean).flatMap((sentence) => [sentence, " "]);
    return element("figure", { className: isSmall ? "" : "wide" }, element("div", { className: "plot" }), element("figcaption", {}, sentences));
  });
  const others = namesakes.filter((each) => each !== place).map((each) => [" · ", element("a", { href: addressWith(entriesOf(listing, each)) }, listing.group === "catalog" ? `Also in ${groups[each]}` : `Also by the ${groups[each]} method`)]);
  document.title = `${row(listing.id)} · ${listing.title}`;
  replaceObject(
    stepper(listing, places),
    element("h1", {}, row(listing.id)),
    element("p", { className: "quiet" }, facts(listing, row).join(" · "), others.flat()),
    verdict(listing, row, object.notDrawn),
    element("div", { className: "vetting" }, element("div", { className: "plots" }, frames), quantities(listing, row)),
    ...Object.entries(related).map(([name, rows]) => relatedTable(listing, name, rows)),
    everyColumn(listing, row),
  );
  for (const [i, { draw }] of figures.entries()) {
    // A pause lets the browser paint what is ready, and notice a step to the next object.
    await new Promise((resume) => setTimeout(resume));
    if (isCurrent()) await draw(frames[i].firstChild);
  }
}

function replaceObject(...parts) {
  for (const old of byId("object").querySelectorAll(".js-plotly-plot")) Plotly.purge(old);
  byId("object").replaceChildren(...parts.filter(Boolean));
}

/** The addresses of the list, and of the rows before and after the one that the address names. */
function neighbours(listing, places) {
  const [id, group] = [address().get("id"), address().get(listing.group)];
  const [ids, groups] = [listing.values.get(listing.id), listing.values.get(listing.group)];
  const rank = places.findIndex((place) => ids[place] === id && [null, groups[place]].includes(group));
  const at = (step) => (rank >= 0 && rank + step in places ? addressWith(entriesOf(listing, places[rank + step])) : null);
  const page = rank >= PAGE_LENGTH ? Math.floor(rank / PAGE_LENGTH) + 1 : null;
  return { rank, previous: at(-1), next: at(1), list: addressWith({ id: null, [listing.group]: null, page }) };
}

function stepper(listing, places) {
  const { rank, previous, next, list } = neighbours(listing, places);
  const link = (text, href, key) => element("a", { className: "button", title: `Key: ${key}`, ...(href && { href }) }, text);
  const filter = address().get("filter");
  return element(
    "nav",
    { className: "bar", ariaLabel: "Steps" },
    link("List", list, "Escape"),
    link("← Previous", previous, "left arrow, or k"),
    link("Next →", next, "right arrow, or j"),
    element("span", { className: "quiet" }, rank < 0 ? "Not in the selection" : `${counted(rank + 1)} of ${counted(places.length)}`, filter && [" where ", element("code", {}, filter)]),
  );
}

function facts(listing, row) {
  const kind = row("family") ?? row("spectral_class");
  return [
    `${listing.group === "catalog" ? "Catalogue" : "Method"} ${row(listing.group)}`,
    row("model") && `${row("model")} model`,
    kind && (listing.meanings.get(kind) ?? kind),
    row("z") !== null && `z = ${formatted(row("z"), 4)}`,
    row("ra") !== null && `RA ${formatted(row("ra"), 5)}°, Dec ${formatted(row("dec"), 5)}°`,
    row("snr_i") !== null && `S/N ${formatted(row("snr_i"), 1)}`,
    row("p_value") !== null ? `p-value ${formatted(row("p_value"), 3)}` : row("chi2_reduced") !== null && `reduced χ² ${formatted(row("chi2_reduced"), 2)}`,
  ].filter(Boolean);
}

function inWords(listing, name) {
  return [listing.meanings.get(name) ?? "", " ", element("code", {}, name)];
}

function verdict(listing, row, notDrawn) {
  const flags = row("flags") ?? [];
  const isHarmless = (name) => listing.harmlessFlags.includes(name);
  const remarks = [...flags].sort((a, b) => isHarmless(a) - isHarmless(b)).map((name) => [isHarmless(name) && "Caveat: ", ...inWords(listing, name)]);
  const told = new Set(["ok", null, ...flags]);
  for (const [column, subject] of Object.entries(STATUS_SUBJECTS[listing.name])) {
    if (!told.has(row(column))) remarks.push([subject, ...inWords(listing, row(column))]);
    told.add(row(column));
  }
  if (notDrawn) remarks.push(`The model cannot be drawn. ${notDrawn}`);
  const title = row("reliable") === null ? null : element("b", {}, row("reliable") ? "Reliable" : "Not reliable");
  const className = `verdict ${row("reliable") === false ? "notice" : "good"}`;
  return (title || remarks.length > 0) && element("div", { className }, title, remarks.length > 0 && element("ul", {}, remarks.map((each) => element("li", {}, each))));
}

/** The headline quantities, then every other one that has errors or a limit. */
function quantities(listing, row) {
  const headline = listing.headline.map((name) => listing.byName.get(name));
  const others = listing.columns.filter((column) => partsOf(column).length && !headline.includes(column));
  const table = (columns) => {
    const rows = columns.filter((column) => reading(column, row).value !== null).map((column) => {
      const { name, meaning } = quantityOf(column);
      const isLimit = row(column.name) === null && row(column.limit) !== null;
      const label = element("td", {}, isLimit ? column.limitMeaning : meaning, " ", element("code", {}, name));
      return element("tr", {}, label, element("td", { className: "n", title: column.errorMeaning ?? "" }, cell(column, row), column.unit && element("small", {}, column.unit)));
    });
    return rows.length > 0 && element("table", {}, rows);
  };
  const absent = listing.columns.filter(({ name }) => name.endsWith("_status") && ![null, "ok", row("measurement_status"), row("status")].includes(row(name)));
  const reasons = absent.map(({ name }) => element("li", {}, element("code", {}, name), " ", inWords(listing, row(name))));
  const all = [...headline, ...others];
  const notes = [
    all.some((column) => row(column.low) !== null) && "Values are medians, and errors reach to the 16th and 84th percentiles.",
    all.some((column) => row(column.error) !== null && row(column.low) === null) && "± is one standard deviation; point at it to see what it includes.",
    all.some((column) => reading(column, row).isLimit) && "< marks an upper limit.",
    all.some((column) => row(column.ceiling) !== null) && "Where the data do not bound a quantity from below, the limit is the posterior's 95th percentile.",
  ];
  const more = table(others);
  return element(
    "div",
    { className: "quantities" },
    table(headline),
    element("p", { className: "quiet" }, notes.filter(Boolean).join(" ")),
    more && remembered("More quantities", more),
    reasons.length > 0 && remembered("Why some are missing", element("ul", {}, reasons)),
  );
}

function relatedTable(listing, name, rows) {
  if (!rows.length) return null;
  const columns = listing.related[name].filter((column) => !column.partOf && rows.some((row) => reading(column, row).value !== null));
  const className = (column) => (isNumeric(column) ? "n" : "");
  const content = (column, row) => {
    if (column.name === "flux_ujy" && row("usage") === "upper_limit") return `< ${cell(column, row)}`;
    return column.name === "residual" && row("residual") !== null ? formatted(row("residual"), 1) : cell(column, row);
  };
  const table = element(
    "table",
    {},
    element("tr", {}, columns.map((column) => element("th", { className: className(column) }, heading(column)))),
    rows.map((row) =>
      element("tr", { className: Math.abs(row("residual")) > NAMED_RESIDUAL_SIGMAS ? "missed" : "" }, columns.map((column) => element("td", { className: className(column) }, content(column, row)))),
    ),
  );
  const statuses = Array.from(new Set(rows.map((row) => row("status")))).filter((status) => listing.meanings.has(status));
  const terms = legend([...columns, ...statuses.map((status) => ({ name: status, meaning: listing.meanings.get(status).replace(/\.$/, "") }))]);
  return element("section", { className: name }, element("h2", {}, RELATED_TITLES[name]), element("div", { className: "scroll" }, table), element("dl", { className: "legend" }, terms));
}

function everyColumn(listing, row) {
  const rows = listing.columns.filter(({ name }) => row(name) !== null).map((column) => {
    const value = element("td", { className: "n" }, cell({ name: column.name, kind: column.kind }, row));
    return element("tr", {}, element("td", {}, element("code", {}, column.name), " ", withUnit(column.meaning, column)), value);
  });
  return remembered("Every column", element("table", {}, rows));
}

/** A fold that stays open from one object to the next. */
function remembered(title, content) {
  remembered.open ??= new Set();
  const ontoggle = ({ target }) => remembered.open[target.open ? "add" : "delete"](title);
  return element("details", { open: remembered.open.has(title), ontoggle }, element("summary", {}, title), content);
}
