// The list: its filter, its table, and saving it. DataTables draws one page of the rows that filter.js selects.
"use strict";

const PAGE_LENGTH = 50;
const FORMULA = /^(?:[=@\t\r]|[+-](?![\d.]*([eE][+-]?\d+)?$))/;

function shownColumns(listing) {
  const chosen = address().has("columns") ? namedColumns(listing, "columns") : listing.shown;
  const names = new Set([listing.id, listing.group, ...chosen, ...namedColumns(listing, "sort")].map((name) => name.replace(/^-/, "")));
  return Array.from(names, (name) => listing.byName.get(name));
}

function prepareList(listing) {
  byId("filtering").onsubmit = (event) => {
    event.preventDefault();
    go({ filter: byId("filter").value.trim(), page: null });
  };
  byId("filter").oninput = () => byId("filter").value || go({ filter: null, page: null });
  byId("save").onclick = () => saveCsv(listing).catch(showProblem);
  const choices = listing.columns
    .filter((column) => !column.isEmpty && ![listing.id, listing.group].includes(column.name))
    .map((column) => {
      const box = element("input", { type: "checkbox", value: column.name });
      box.onchange = () => {
        const others = shownColumns(listing).slice(2).map((each) => each.name).filter((name) => name !== column.name);
        const sort = namedColumns(listing, "sort").filter((name) => box.checked || name.replace(/^-/, "") !== column.name);
        go({ columns: [...others, ...(box.checked ? [column.name] : [])].join(",") || listing.id, sort: sort.join(",") });
      };
      return element("label", {}, box, element("code", {}, column.name), " ", withUnit(column.meaning, column));
    });
  byId("chooser").append(...choices);
  byId("find-column").oninput = ({ target }) => {
    for (const choice of choices) choice.hidden = !choice.textContent.toLowerCase().includes(target.value.toLowerCase());
  };
}

async function showList(listing, places) {
  const columns = shownColumns(listing);
  document.title = listing.title;
  byId("count").textContent = `${counted(places.length)} of ${counted(listing.count)} rows`;
  byId("first").hidden = byId("save").hidden = !places.length;
  if (places.length) byId("first").href = addressWith(entriesOf(listing, places[0]));
  for (const box of byId("chooser").querySelectorAll("input")) box.checked = columns.some((each) => each.name === box.value);
  byId("legend").replaceChildren(...legend(columns));
  await Promise.all([showTable(listing, places, columns), showScatter(listing, places)]);
}

async function dataTables() {
  const source = await load("assets/dt_bundle.js");
  dataTables.module ??= import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  return (await dataTables.module).jQuery;
}

async function showTable(listing, places, columns) {
  const [$] = await Promise.all([dataTables(), listing.need(columns.map((column) => column.name))]);
  const lastPage = Math.max(Math.ceil(places.length / PAGE_LENGTH), 1);
  const page = Math.min(Math.max(parseInt(address().get("page")) || 1, 1), lastPage);
  const sort = namedColumns(listing, "sort");
  const order = sort.map((name) => [columns.findIndex((each) => each.name === name.replace(/^-/, "")), name[0] === "-" ? "desc" : "asc"]);
  const content = (column, place) => {
    const shown = cell(column, listing.row(place));
    return column.name === listing.id ? element("a", { href: addressWith(entriesOf(listing, place)) }, shown) : element("span", {}, shown);
  };
  const table = element("table", { className: "compact hover" }, element("thead", {}, element("tr", {}, columns.map((each) => element("th", {}, heading(each))))));
  const focused = Array.from(byId("table").querySelectorAll("th")).findIndex((each) => each.contains(document.activeElement));
  listing.table?.destroy(true);
  byId("table").replaceChildren(table);
  listing.table = $(table).DataTable({
    serverSide: true,
    // A click on a heading or a page changes the address, and the address changes the table.
    ajax(request, respond) {
      if (request.draw === 1) {
        const data = places.slice(request.start, request.start + PAGE_LENGTH).map((place) => [place]);
        return respond({ draw: 1, data, recordsTotal: places.length, recordsFiltered: places.length });
      }
      const names = request.order.filter(({ dir }) => dir).map(({ column, dir }) => (dir === "desc" ? "-" : "") + columns[column].name);
      go({ sort: names.join(","), page: request.start ? request.start / PAGE_LENGTH + 1 : null });
    },
    columns: columns.map((column) => ({
      data: 0,
      type: isNumeric(column) ? "num" : "string",
      className: `is-${column.kind}`,
      render: (place, purpose) => (purpose === "display" ? content(column, place) : place),
    })),
    order,
    displayStart: (page - 1) * PAGE_LENGTH,
    pageLength: PAGE_LENGTH,
    autoWidth: false,
    layout: { topStart: null, topEnd: null, bottomStart: "info", bottomEnd: { paging: { buttons: 5 } } },
    language: { info: "Rows _START_ to _END_", infoEmpty: "", emptyTable: "No rows pass this filter.", zeroRecords: "No rows pass this filter." },
  });
  table.querySelectorAll("th")[focused]?.querySelector("[tabindex]")?.focus();
}

/** Every selected row, in the columns that are shown, with their errors and limits and at full precision. */
async function saveCsv(listing) {
  const places = await selection(listing);
  const names = [...new Set(shownColumns(listing).flatMap((column) => [column.name, ...partsOf(column)]))];
  await listing.need(names);
  const field = (value) => {
    if (typeof value !== "string" && !Array.isArray(value)) return value ?? "";
    const text = Array.isArray(value) ? value.join(" ") : value;
    return `"${FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
  };
  const lines = [names, ...places.map((place) => names.map(listing.row(place)).map(field))].map((fields) => `${fields.join(",")}\n`);
  element("a", { href: URL.createObjectURL(new Blob(lines, { type: "text/csv" })), download: `${listing.name}.csv` }).click();
}
