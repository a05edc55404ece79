// A spectrum with its AGN and host, and the fits of its lines.
"use strict";

const FLUX_TITLE = "f<sub>λ</sub> [10<sup>−17</sup> erg/s/cm²/Å]";
const MARKED_LINES_AA = { Lyα: 1216, "C IV": 1549, "C III]": 1909, "Mg II": 2799, "[O II]": 3729, Hγ: 4342, Hβ: 4863, "[O III]": 5008, Hα: 6565 };

/** The figures of a spectrum, each with a function that draws it once it is on the page. */
function spectrumFigures(object, row) {
  const { wavelength, flux, error } = object.pixels;
  if (!flux.some(Number.isFinite)) return [];
  const hasRedshift = row("z") !== null;
  const x = wavelength.map((each) => each / (1 + (row("z") ?? 0)));
  const parts = [
    { label: "AGN", colour: COLOURS.blue, flux: object.agn },
    { label: "Host galaxy", colour: COLOURS.orange, flux: object.host },
  ].filter((part) => part.flux);
  const model = parts.length ? x.map((_, i) => parts.reduce((sum, part) => sum + part.flux[i], 0)) : null;
  const framesContinuum = address().has("continuum");
  const whole = {
    caption: [
      element("a", { href: addressWith({ continuum: !framesContinuum && "1" }) }, framesContinuum ? "Show the lines' peaks." : "Enlarge the continuum."),
      "The whole spectrum, corrected for the Milky Way's dust. f_λ is the flux density per observed Å, and gaps are bad pixels.",
      model ? "A residual is the flux less the fit, in standard deviations (σ)." : "It has no decomposition.",
      row("status") === "upper_limit" && "The host is not detected, so its curve is only what the priors allow.",
      ZOOM_HINT,
    ],
    draw: (container) => drawSpectrum(container, { x, flux, error, model, parts, hasRedshift, framesContinuum }),
  };
  const windows = (object.windows ?? []).map((each) => ({
    isSmall: true,
    caption: [`${each.title}.`, each.isHostSubtracted ? "The host's starlight has been subtracted." : "The fit is of the whole spectrum, with any starlight.", "Each part is drawn on top of the continuum."],
    draw: (container) => drawSpectrum(container, { ...lineWindow(each, x, error), hasRedshift }),
  }));
  return [whole, ...windows];
}

function drawSpectrum(container, { x, flux, error, model, parts, hasRedshift, framesContinuum }) {
  const hovertemplate = "%{x:.1f} Å, %{y:.3~g}";
  const thin = { hovertemplate, line: { width: 0.8 } };
  const traces = [line("Spectrum", COLOURS.grey, x, flux, thin), line("Error", "#cc79a7", x, error, { ...thin, visible: "legendonly" })];
  const residuals = model ? flux.map((each, i) => (each - model[i]) / error[i]) : [];
  if (model) {
    traces.push(line("Fit", COLOURS.ink, x, model, { hovertemplate, line: { width: 1.1 } }));
    traces.push(...parts.map((part) => line(part.label, part.colour, x, part.flux, { hovertemplate, line: { width: 1.1 } })));
    traces.push(line("Residual", COLOURS.grey, x, residuals, { ...thin, yaxis: "y2", showlegend: false }));
  }
  // The frame holds every line, but not the spikes of pixels that are mostly noise.
  const typicalError = quantile(error, 0.5);
  const trusted = flux.map((each, i) => (error[i] < 3 * typicalError || each > 8 * error[i] ? each : NaN));
  const curves = parts.flatMap((part) => [quantile(part.flux, 0.01)]);
  const low = Math.min(0, ...[quantile(trusted, 0.005), ...curves].filter(Number.isFinite));
  const yRange = extent([low, ...trusted.filter((each) => each > low), ...(model ?? []).filter((each, i) => each > low && Number.isFinite(trusted[i]))], 0.02, 0.08);
  if (framesContinuum) yRange[1] = Math.min(yRange[1], 1.5 * quantile(trusted.map(Math.abs), 0.9));
  const xRange = extent(x.filter((_, i) => Number.isFinite(flux[i])));
  const reach = Math.max(4, 1.5 * quantile(residuals.map(Math.abs), 0.99) || 0);
  const marked = Object.entries(hasRedshift ? MARKED_LINES_AA : {}).filter(([, aa]) => aa > xRange[0] && aa < xRange[1]);
  return plot(container, traces, {
    showlegend: true,
    xaxis: axis(`${hasRedshift ? "Rest" : "Observed"} wavelength [Å]`, { range: xRange, anchor: model ? "y2" : "y", showgrid: false, tickformat: "~f" }),
    yaxis: axis(FLUX_TITLE, { range: yRange, domain: [model ? 0.23 : 0, 1] }),
    yaxis2: axis("Residual [σ]", { range: [-reach, reach], domain: [0, 0.2], zeroline: true, zerolinecolor: COLOURS.ink }),
    shapes: marked.map(([, aa]) => ({ type: "line", yref: "y domain", x0: aa, x1: aa, y0: 0, y1: 1, layer: "below", line: { width: 1, color: "#d8d8d8", dash: "dot" } })),
    annotations: marked.map(([text, aa]) => ({ text, x: aa, y: 1, yref: "paper", yanchor: "bottom", xanchor: text === "Hβ" ? "right" : text === "[O III]" ? "left" : "center", showarrow: false, font: { size: 11 } })),
  });
}

function quantile(values, share) {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  return sorted[Math.floor(share * (sorted.length - 1))];
}
