// A spectrum with its AGN and host, and the fits of its lines.
"use strict";

const FLUX_TITLE = "f<sub>λ</sub> [10<sup>−17</sup> erg/s/cm²/Å]";
const SMOOTHED_POINTS = 400;
const PART_COLOURS = new Map([["Fe II", COLOURS.purple], ["Other broad lines", COLOURS.sky], ["Narrow lines", COLOURS.green], ["Broad line", COLOURS.red]]);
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
      "Click a name in the legend to show or hide its curve.",
      ZOOM_HINT,
    ],
    draw: (container) => drawSpectrum(container, { x, flux, error, model, parts, hasRedshift, framesContinuum }),
  };
  const windows = object.windows.map((each) => ({
    isSmall: true,
    caption: [
      element("b", {}, `${each.title}.`),
      each.isHostSubtracted ? "The host's starlight has been subtracted." : "The fit is of the whole spectrum, with any starlight.",
      "Each part is drawn on top of the continuum. Pixels that the fit left out have no residual.",
    ],
    draw: (container) => drawSpectrum(container, { ...lineWindow(each, x, error), hasRedshift, framesContinuum }),
  }));
  return [whole, ...windows];
}

/** The inverse of `_window` in spectra.py. */
function lineWindow({ firstAa, labels, curves }, allX, allErrors) {
  const length = curves.length / (4 + labels.length);
  const [flux, isFitted, model, continuum, ...parts] = Array.from({ length: 4 + labels.length }, (_, i) => curves.slice(i * length, (i + 1) * length));
  const first = allX.reduce((nearest, aa, i) => (Math.abs(aa - firstAa) < Math.abs(allX[nearest] - firstAa) ? i : nearest), 0);
  return {
    x: allX.slice(first, first + length),
    flux,
    error: allErrors.slice(first, first + length),
    isFitted,
    model,
    parts: [{ label: "Continuum", colour: COLOURS.blue, flux: continuum }, ...labels.map((label, i) => ({ label, colour: PART_COLOURS.get(label) ?? COLOURS.orange, flux: parts[i] }))],
  };
}

function drawSpectrum(container, { x, flux, error, isFitted, model, parts, hasRedshift, framesContinuum }) {
  const hovertemplate = "%{x:.1f} Å, %{y:.3~g}";
  const thin = { hovertemplate, line: { width: 0.8 } };
  const traces = [line("Spectrum", COLOURS.grey, x, flux, thin)];
  if (!isFitted) {
    traces.push(line("Smoothed", COLOURS.green, x, smoothed(flux, error), { hovertemplate, visible: model ? "legendonly" : true }));
    traces.push(line("Error", COLOURS.purple, x, error, { ...thin, visible: "legendonly" }));
  }
  const residuals = model ? flux.map((each, i) => (isFitted?.[i] === 0 ? NaN : (each - model[i]) / error[i])) : [];
  if (model) {
    traces.push(line("Fit", COLOURS.ink, x, model, { hovertemplate, line: { width: 1.1 } }));
    traces.push(...parts.map((part) => line(part.label, part.colour, x, part.flux, { hovertemplate, line: { width: 1.1 } })));
    traces.push(line("Residual", COLOURS.grey, x, residuals, { ...thin, yaxis: "y2", showlegend: false }));
  }
  const yRange = fluxRange({ flux, error, model, parts, framesContinuum, startsAtZero: !isFitted });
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

/** The frame holds every line, but not the spikes of pixels that are mostly noise. */
function fluxRange({ flux, error, model, parts, framesContinuum, startsAtZero }) {
  const typicalError = quantile(error, 0.5);
  const isTrusted = (_, i) => error[i] < 3 * typicalError || flux[i] > 8 * error[i];
  const trusted = flux.filter(isTrusted);
  const lows = [quantile(trusted, 0.005), ...parts.map((part) => quantile(part.flux, 0.01)), startsAtZero ? 0 : NaN];
  const [low] = extent(lows);
  const [, peak] = extent([...trusted, ...(model ?? []).filter(isTrusted)]);
  return extent([low, framesContinuum ? Math.min(peak, low + 1.6 * (quantile(trusted, 0.92) - low)) : peak], 0.02, 0.08);
}

/** A running mean, weighted by the inverse variance. */
function smoothed(flux, error) {
  const reach = Math.ceil(flux.length / SMOOTHED_POINTS / 2);
  return flux.map((centre, i) => {
    let [sum, weights] = [0, 0];
    for (let j = i - reach; j <= i + reach; j++) {
      if (error[j] > 0) [sum, weights] = [sum + flux[j] / error[j] ** 2, weights + 1 / error[j] ** 2];
    }
    return Number.isFinite(centre) ? sum / weights : NaN;
  });
}

function quantile(values, share) {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  return sorted[Math.floor(share * (sorted.length - 1))];
}
