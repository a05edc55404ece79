// A plot of any two columns of the selection.
"use strict";

const MAX_ERROR_BARS = 300;
const MAX_POINTS_WITHOUT_WEBGL = 5000;

function prepareScatter(listing) {
  const numeric = listing.columns.filter((column) => isNumeric(column) && !column.isEmpty);
  for (const side of ["x", "y"]) {
    byId(side).append(...numeric.map(({ name }) => name).sort().map((name) => element("option", {}, name)));
    byId(side).onchange = ({ target }) => go({ [side]: target.value });
    byId(`log${side}`).onchange = ({ target }) => go({ [`log${side}`]: target.checked && "1" });
  }
}

async function showScatter(listing, places) {
  const [x, y] = ["x", "y"].map((side) => listing.byName.get(address().get(side)));
  const isShown = Boolean(x && y && isNumeric(x) && isNumeric(y));
  byId("scatter").hidden = !isShown;
  byId("toggle-plot").textContent = isShown ? "Hide the plot" : "Plot two columns";
  byId("toggle-plot").href = addressWith(isShown ? { x: null, y: null, logx: null, logy: null } : { x: listing.plotted[0], y: listing.plotted[1] });
  if (!isShown) return;

  const [logX, logY] = ["logx", "logy"].map((key) => (byId(key).checked = address().has(key)));
  [byId("x").value, byId("y").value] = [x.name, y.name];
  await listing.need([x.name, y.name, "reliable"].filter((name) => listing.byName.has(name)));
  const points = places
    .map((place) => ({ place, row: listing.row(place), x: reading(x, listing.row(place)), y: reading(y, listing.row(place)) }))
    .filter((point) => point.x.value !== null && point.y.value !== null && !(logX && point.x.value <= 0) && !(logY && point.y.value <= 0));
  const hasWebGl = points.length > MAX_POINTS_WITHOUT_WEBGL && Boolean(element("canvas").getContext("webgl"));
  const trace = (name, colour, some) => {
    const bars = (side) => ({
      array: some.map((point) => point[side].plus),
      arrayminus: some.map((point) => point[side].minus),
      visible: points.length <= MAX_ERROR_BARS,
      color: `${colour}44`,
      thickness: 1,
      width: 0,
    });
    const symbol = ({ x, y }) => (x.isLimit && y.isLimit ? "triangle-sw-open" : x.isLimit ? "triangle-left-open" : y.isLimit ? "triangle-down-open" : "circle");
    const shown = (column, { value, isLimit }) => `${column.name} ${isLimit ? "&lt;" : "="} ${formatted(value)}`;
    return {
      type: hasWebGl ? "scattergl" : "scatter",
      mode: "markers",
      name: `${name} (${counted(some.length)})`,
      x: some.map((point) => point.x.value),
      y: some.map((point) => point.y.value),
      error_x: bars("x"),
      error_y: bars("y"),
      customdata: some.map((point) => point.place),
      text: some.map((point) => `${plain(point.row(listing.id))} (${plain(point.row(listing.group))})<br>${shown(x, point.x)}<br>${shown(y, point.y)}`),
      hoverinfo: "text",
      marker: { color: colour, symbol: some.map(symbol), size: points.length > 2000 ? 4 : 7, opacity: 0.75 },
    };
  };
  const traces = [
    trace(listing.byName.has("reliable") ? "Reliable" : "All", COLOURS.blue, points.filter((point) => point.row("reliable") !== false)),
    trace("Not reliable", COLOURS.red, points.filter((point) => point.row("reliable") === false)),
  ];
  const missing = places.length - points.length;
  byId("scatter").querySelector("figcaption").textContent = [
    `x: ${withUnit(x.meaning, x)}. y: ${withUnit(y.meaning, y)}. Open triangles are upper limits.`,
    missing ? `${counted(missing)} of the rows have no value to plot.` : "",
    `Click a point to open it. ${ZOOM_HINT} The toolbar's box adds a region to the filter.`,
  ].join(" ");

  const container = byId("scatter").querySelector(".plot");
  const axisOf = (column, isLog) => axis(plain(withUnit(column.name, column)), { type: isLog ? "log" : "linear" });
  await plot(container, traces.filter((each) => each.x.length), { xaxis: axisOf(x, logX), yaxis: axisOf(y, logY), showlegend: true }, { canSelect: true });
  for (const event of ["plotly_click", "plotly_selected"]) container.removeAllListeners(event);
  container.on("plotly_click", ({ points: [point] }) => go(entriesOf(listing, point.customdata)));
  container.on("plotly_selected", (selected) => selected?.range && narrowTo([x, selected.range.x], [y, selected.range.y]));
}

function narrowTo(...ranges) {
  const cuts = ranges.flatMap(([{ name }, [low, high]]) => {
    const figures = Math.min(Math.max(Math.ceil(Math.log10(Math.max(Math.abs(low), Math.abs(high)) / (high - low))), 0) + 3, 15);
    return [`${name} > ${Number(low.toPrecision(figures))}`, `${name} < ${Number(high.toPrecision(figures))}`];
  });
  const earlier = address().get("filter");
  go({ filter: [...(earlier ? [/\bor\b/i.test(earlier) ? `(${earlier})` : earlier] : []), ...cuts].join(" and "), page: null });
}
