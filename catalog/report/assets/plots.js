// What all the plots share.
"use strict";

// Those of figures/palette.py, which suit colour-blind readers.
const COLOURS = { blue: "#0072b2", orange: "#e69f00", red: "#d55e00", green: "#009e73", purple: "#cc79a7", sky: "#56b4e9", grey: "#9a9a9a", ink: "#1a1a1a" };
const PLOTLY = "assets/plotly.min.js";
const ZOOM_HINT = "Drag to zoom, and double-click to go back.";

/** Plotly reads tags and %{...} in labels and tooltips. */
function plain(text) {
  return String(text).replace(/[&<>%$]/g, (letter) => `&#${letter.charCodeAt(0)};`);
}

function axis(title, more = {}) {
  const frame = { showline: true, mirror: true, linecolor: COLOURS.grey, ticks: "inside", gridcolor: "#f0f0f0", zeroline: false };
  const numbers = more.type === "log" ? { exponentformat: "power" } : { exponentformat: "e", minexponent: 6, separatethousands: false };
  return { title: { text: title, standoff: 6, font: { size: 14 } }, automargin: true, ...frame, ...numbers, ...more };
}

function line(name, colour, x, y, more = {}) {
  return { name: plain(name), x, y, mode: "lines", ...more, line: { color: colour, width: 1.3, ...more.line } };
}

/** The least and greatest finite values, with margins as shares of their distance. */
function extent(values, below = 0, above = below) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  if (low > high) return [0, 1];
  const span = high - low || Math.abs(high) || 1;
  return [low - below * span, high + above * span];
}

async function plot(container, traces, layout, config = {}) {
  await load(PLOTLY);
  if (!container.isConnected) return;
  const look = {
    font: { family: "system-ui, sans-serif", size: 13, color: COLOURS.ink },
    margin: { l: 50, r: 8, t: 28, b: 40 },
    legend: { orientation: "h", x: 0, y: 0, yref: "container", yanchor: "bottom", font: { size: 12 }, traceorder: "normal" },
    hovermode: "closest",
  };
  const buttons = [["zoom2d", "pan2d", ...(config.canSelect ? ["select2d"] : []), "autoScale2d", "resetScale2d", "toImage"]];
  const options = { responsive: true, displaylogo: false, showTips: false, doubleClick: "reset", modeBarButtons: buttons };
  await Plotly.react(container, traces, { ...look, ...layout }, options);
}
