// A source's photometry, its model and the residuals.
"use strict";

const NAMED_RESIDUAL_SIGMAS = 2;
const MAX_NAMED_BANDS = 4;
const UNDRAWN = ["host_balance", "no_information", "bad_value"];

/** The figures of a source, each with a function that draws it once it is on the page. */
function sedFigures(object, row, related) {
  const bands = related.bands.filter((band) => band("flux_ujy") !== null && !UNDRAWN.includes(band("usage")) && !band("band").startsWith("xray_"));
  if (!bands.length) return [];
  const caption = [
    object.parts ? "The photometry, and the model by component." : "The photometry. There is no model to draw.",
    object.interval && "The shading holds 68% of the posterior.",
    object.parts && row("host_constrained") === false && "The host is not seen, so any curve of it is only one that the data allow.",
    row("log_l_bol_limit") !== null && "No AGN is found, so its curves are only ones that the data allow.",
    "Fluxes are corrected for the Milky Way's dust. A flux under one standard deviation (σ) is drawn as a 2σ limit.",
    object.parts && "A residual is the flux less the model's, in σ, with any allowance for the model's own error. Bands that miss by over 2σ are named.",
    bands.length < related.bands.length && "X-ray bands, and bands that say nothing, are only in the table.",
    ZOOM_HINT,
  ];
  return [{ caption, draw: (container) => drawSed(container, object, bands, row("z")) }];
}

function drawSed(container, object, bands, z) {
  const isLimit = (band) => band("usage") === "upper_limit";
  const isFaint = (band) => band("flux_ujy") <= (isLimit(band) ? 0 : band("sigma_ujy"));
  const isLeftOut = (band) => !["flux", "magnitude", "detected", "upper_limit"].includes(band("usage"));
  const height = (band) => (isFaint(band) ? Math.max(band("flux_ujy"), 0) + 2 * band("sigma_ujy") : band("flux_ujy"));
  const tooltip = (band) =>
    [
      `<b>${plain(band("band"))}</b> (${plain(band("usage").replaceAll("_", " "))})`,
      `${formatted(band("wavelength_um"))} µm${z > 0 ? `, or ${formatted(band("wavelength_um") / (1 + z))} µm at rest` : ""}`,
      `${isLimit(band) ? "&lt; " : ""}${formatted(band("flux_ujy"))}${isLimit(band) || !band("sigma_ujy") ? "" : ` ± ${formatted(band("sigma_ujy"))}`} µJy`,
      band("model_ujy") !== null && `Model ${formatted(band("model_ujy"))} µJy`,
      band("residual") !== null && `Residual ${formatted(band("residual"), 1)} σ`,
    ].filter(Boolean).join("<br>");
  const marks = (name, some, y, marker, more) => ({
    name,
    mode: "markers",
    x: some.map((band) => band("wavelength_um")),
    y: some.map(y),
    text: some.map(tooltip),
    hoverinfo: "text",
    marker: { color: COLOURS.ink, size: 7, ...marker },
    ...more,
  });

  const traces = [];
  const hovertemplate = "%{x:.3~g} µm, %{y:.3~g} µJy";
  if (object.interval) {
    const edge = { hoverinfo: "skip", line: { width: 0 }, showlegend: false };
    traces.push(line("16%", COLOURS.green, object.wavelength, object.interval[0], edge));
    traces.push(line("84%", COLOURS.green, object.wavelength, object.interval[1], { ...edge, fill: "tonexty", fillcolor: `${COLOURS.green}33` }));
  }
  if (object.parts) {
    const total = object.wavelength.map((_, i) => object.parts.reduce((sum, part) => sum + part.flux[i], 0));
    traces.push(...object.parts.map((part) => line(part.label, part.colour, object.wavelength, part.flux, { hovertemplate })));
    traces.push(line("Whole model", COLOURS.green, object.wavelength, total, { hovertemplate }));
  }
  const used = bands.filter((band) => !isLeftOut(band));
  const measured = used.filter((band) => !isLimit(band) && !isFaint(band));
  const judged = bands.filter((band) => band("residual") !== null);
  const isMissed = (band) => Math.abs(band("residual")) > NAMED_RESIDUAL_SIGMAS;
  const error_y = { array: measured.map((band) => band("sigma_ujy")), color: COLOURS.ink, thickness: 1, width: 0 };
  traces.push(
    marks("Model in the band", used.filter((band) => band("model_ujy") > 0), (band) => band("model_ujy"), { symbol: "square-open", size: 11, color: COLOURS.green }),
    marks("Observed", measured, height, {}, { error_y }),
    marks("Upper limit", used.filter((band) => isLimit(band) || isFaint(band)), height, { symbol: "triangle-down", size: 10 }),
    marks("Not fitted", bands.filter(isLeftOut), height, { symbol: "circle-open", color: COLOURS.grey, size: 8 }),
    marks("Residual", judged, (band) => band("residual"), { color: judged.map((band) => (isMissed(band) ? COLOURS.red : COLOURS.ink)) }, { yaxis: "y2", showlegend: false }),
  );

  const named = judged.filter(isMissed).sort((a, b) => Math.abs(b("residual")) - Math.abs(a("residual"))).slice(0, MAX_NAMED_BANDS);
  named.sort((a, b) => a("wavelength_um") - b("wavelength_um"));
  const [bluest, reddest] = extent(bands.map((band) => Math.log10(band("wavelength_um"))));
  const [faintest, brightest] = extent(bands.flatMap((band) => [Math.log10(height(band)), isLimit(band) ? NaN : Math.log10(band("model_ujy"))]));
  const reach = 1.3 * Math.max(2.5, ...judged.map((band) => Math.abs(band("residual"))));
  const decades = (span) => ({ type: "log", dtick: span < 3 ? "D2" : span < 9 ? 1 : undefined, minorloglabels: "complete", tickformat: span < 6 ? "~g" : undefined });
  return plot(container, traces.filter((trace) => trace.x.length), {
    showlegend: true,
    xaxis: axis("Observed wavelength [µm]", { ...decades(reddest - bluest), range: [bluest - 0.15, reddest + 0.2], anchor: judged.length ? "y2" : "y" }),
    yaxis: axis("Flux density [µJy]", { ...decades(brightest - faintest + 1.6), range: [faintest - 1.1, brightest + 0.5], domain: [judged.length ? 0.27 : 0, 1] }),
    yaxis2: axis("Residual [σ]", { range: [-reach, reach], domain: [0, 0.24], zeroline: true, zerolinecolor: COLOURS.grey }),
    shapes: judged.length ? [{ xref: "paper", yref: "y2", x0: 0, x1: 1, y0: -1, y1: 1, fillcolor: "#00000012", line: { width: 0 }, layer: "below" }] : [],
    annotations: named.map((band, i) => ({
      text: plain(band("band")),
      x: Math.log10(band("wavelength_um")),
      y: Math.log10(height(band)),
      ax: 0,
      ay: i % 2 ? 36 : -30,
      standoff: 6,
      arrowwidth: 1,
      arrowcolor: COLOURS.red,
      bgcolor: "#ffffffcc",
      font: { color: COLOURS.red },
    })),
  });
}
