"""Fitting one window, with as many Gaussians as its pixels call for."""

import math
from typing import NamedTuple

import numpy as np

from agndb.fitting.arrays import Bools, Floats
from agndb.fitting.spectra.quantities.gaussians import EXPECTED, LOWER, PRECISION, SLOPE, UPPER, Pixels
from agndb.fitting.spectra.quantities.rest_frame import is_within
from agndb.fitting.spectra.quantities.solutions import WindowSolution, solve, solve_amplitudes, without
from agndb.fitting.spectra.quantities.window_pixels import WindowPixels
from agndb.fitting.spectra.quantities.windows import LARGEST_AREA, Window

PENALTY = 2.0
"""Akaike's, in χ² for each parameter. The Bayesian criterion leaves out real wings, and biases the widths."""
CLIP_SIGMAS, TROUGH_SIGMAS, MIN_TROUGH_DEPTH = 4.0, 3.0, 0.1
MIN_WING_DELTA_CHI2 = 12.0
OUTFLOW_SIGMA_KM_S = 1000.0
STAR_FORMING_SIGMA_KM_S = 200.0
_WING_SIGMAS, _BROAD_SIGMAS = 6.0, 3.0
_GUIDE_MARGIN = 1.5
_DOUBLE_PEAKED_SIGMA_KM_S = 1800.0
_MAX_CLIPS, _TROUGH_BINS = 8, np.ones(7)
_TRIAL_SHIFTS_KM_S, _FLANKS_KM_S = np.arange(-900.0, 901, 60), np.array([-350.0, -40, 40, 350])
_PEAKINESS = np.array([-0.5, 0.5, 0.5, -0.5])
# Starts for more Gaussians, from the best single one: share of its area, and shift and σ in its σ.
_TWO = np.array([(0.5, 0.0, 0.6), (0.6, 0.1, 1.7)])
_THREE = np.array([(0.25, -0.1, 0.45), (0.45, 0.0, 1.0), (0.4, 0.3, 2.2)])
_DOUBLE_PEAKED = np.array([(0.25, -0.9, 0.45), (0.5, 0.0, 1.0), (0.25, 0.9, 0.45)])


class Guide(NamedTuple):
    """What the narrow lines' core is expected to be. Weak lines follow it, and strong ones overrule it."""

    shift_km_s: float = 0.0
    shift_scatter_km_s: float = 300.0
    sigma_km_s: float = 150.0
    sigma_scatter_km_s: float = 100.0
    signal_to_noise: float = 0.0
    """Of the line that tells so."""
    w80_km_s: float = 0.0


def fit_with_broad_lines(window: Window, given: WindowPixels, guide: Guide) -> WindowSolution:
    start, rules = _guided(window, given, guide)
    single = _first_solution(window, given.pixels, start, without(rules, window.broad[1:, 0]))
    best = _restrained(_with_more_gaussians(single), _star_forming_km_s(given))
    return _without_outliers(best)


def fit_narrow_lines(window: Window, given: WindowPixels, guide: Guide, *, is_flat: bool) -> WindowSolution:
    """With no broad line or iron, and with wings as wide as outflows make. `is_flat` fixes the slope at 0."""
    start, rules = _guided(window, given, guide)
    rules[UPPER, window.agn_areas] = 0
    rules[UPPER, window.wing + 2] = max(rules[UPPER, window.wing + 2], OUTFLOW_SIGMA_KM_S)
    if is_flat:
        rules[:, SLOPE] = 0
    return _without_idle_wing(_without_outliers(_first_solution(window, given.pixels, start, rules)))


def best_without_broad_line(best: WindowSolution, given: WindowPixels, guide: Guide) -> WindowSolution:
    """The rival of a broad line, in which the narrow lines may have the wings of an outflow."""
    window, starts = best.window, [best.values]
    rules, core, wing = without(best.rules, window.broad[:, 0]), window.core, window.wing
    if len(window.narrow_areas):
        freed = [*window.narrow_areas, core + 1, wing]
        rules[UPPER, freed] = window.rules[UPPER, freed]
        outflow_km_s = min(_GUIDE_MARGIN * guide.w80_km_s or math.inf, OUTFLOW_SIGMA_KM_S)
        rules[UPPER, wing + 2] = max(rules[UPPER, wing + 2], outflow_km_s)
        starts.append(best.values.copy())
        starts[-1][wing : wing + 3] = 0.5, best.values[core] - 50, max(500, 2 * best.values[core + 1])
    widest_km_s = max(_star_forming_km_s(given), _GUIDE_MARGIN * guide.sigma_km_s)
    return _least(*(_restrained(_from_scratch(best, start, rules), widest_km_s) for start in starts))


def _from_scratch(like: WindowSolution, shapes: Floats, rules: Floats) -> WindowSolution:
    """A solution that starts from these shapes, with the amplitudes that suit them."""
    return like.again(start=solve_amplitudes(like.window, like.pixels, shapes, rules).values, rules=rules)


def _guided(window: Window, given: WindowPixels, guide: Guide) -> tuple[Floats, Floats]:
    """A start and rules, with the narrow lines at the guide's velocity, or else where they stand out most."""
    start, rules, core = window.start.copy(), window.rules.copy(), window.core
    for sigma in core + 1, window.wing + 2:
        rules[LOWER, sigma] = min(max(rules[LOWER, sigma], given.pixel_km_s / 2), rules[UPPER, sigma])
    start[core : core + 2] = rules[EXPECTED, core : core + 2] = guide.shift_km_s, guide.sigma_km_s
    rules[PRECISION, core : core + 2] = guide.shift_scatter_km_s**-2, guide.sigma_scatter_km_s**-2
    if len(window.narrow_areas) and not guide.signal_to_noise:
        velocity_km_s, flux, _ = given.pixels
        trials_km_s = np.add.outer(window.narrow_km_s, _TRIAL_SHIFTS_KM_S)
        peaks = np.interp(trials_km_s[..., None] + _FLANKS_KM_S, velocity_km_s, flux) @ _PEAKINESS
        gains = (np.maximum(peaks, 0).sum(0) * given.pixel_weight) ** 2
        costs = ((_TRIAL_SHIFTS_KM_S - guide.shift_km_s) / guide.shift_scatter_km_s) ** 2
        start[core] = _TRIAL_SHIFTS_KM_S[(gains / len(peaks) - costs).argmax()]
    start[window.wing + 1] += start[core]
    rules[: EXPECTED + 1, window.wing + 1] += start[core]
    return start, rules


def _first_solution(window: Window, pixels: Pixels, start: Floats, rules: Floats) -> WindowSolution:
    """The narrow lines have a wing only if they are strong."""
    wingless = without(rules, window.wing)
    rough = solve_amplitudes(window, pixels, start, wingless)
    areas, values = window.narrow_areas, rough.values.copy()
    if len(areas) and (values[areas] ** 2 * rough.curvature[areas, areas]).max() > _WING_SIGMAS**2:
        values[window.wing] = start[window.wing]
        return solve(window, pixels, values, rules)
    return solve(window, pixels, values, wingless)


def _least(*solutions: WindowSolution) -> WindowSolution:
    """The solution whose χ², with a penalty for each parameter, is least."""
    scale = min(each.variance_scale for each in solutions)
    return min(solutions, key=lambda each: each.chi2 / scale + PENALTY * each.n_fitted)


def _with_more_gaussians(single: WindowSolution) -> WindowSolution:
    window = single.window
    area, shift, sigma = single.values[window.broad[0]].tolist()
    if area * math.sqrt(single.curvature[window.broad[0, 0], window.broad[0, 0]]) < _BROAD_SIGMAS:
        return single

    def split(origin: WindowSolution, shares: Floats) -> WindowSolution:
        start, rules, indices = origin.values.copy(), single.rules.copy(), window.broad[: len(shares)]
        start[indices] = shares * (area, sigma, sigma) + (0, shift, 0)
        rules[UPPER, indices[:, 0]] = LARGEST_AREA
        return solve(window, single.pixels, start, rules)

    best = _least(single, split(single, _TWO)) if len(window.broad) > 1 else single
    if len(window.broad) > 2 and best is not single:
        best = _least(best, split(best, _THREE))
    if len(window.broad) > 2 and sigma > _DOUBLE_PEAKED_SIGMA_KM_S:
        best = _least(best, split(single, _DOUBLE_PEAKED))
    if len(window.optional_areas):
        start, rules = best.values.copy(), best.rules.copy()
        start[window.optional_areas], rules[UPPER, window.optional_areas] = area / 40, LARGEST_AREA
        start[window.core], rules[UPPER, window.core + 1] = (
            min(max(shift, -100), 100),
            STAR_FORMING_SIGMA_KM_S,
        )
        best = _least(best, best.again(start=start, rules=rules))
    return best


def _star_forming_km_s(given: WindowPixels) -> float:
    """The widest σ of star formation's lines, with that of an instrument that has such pixels."""
    return math.hypot(STAR_FORMING_SIGMA_KM_S, 1.2 * given.pixel_km_s)


def _restrained(best: WindowSolution, widest_km_s: float) -> WindowSolution:
    """Where the forbidden lines are weak, the narrow lines can widen and take the broad line's core.

    Only star formation makes narrow Balmer lines outshine them, and its lines are not so wide. So either
    the widths are held down or the fluxes are, whichever fits better.
    """
    window, values = best.window, best.values
    if best.narrow_sigma_km_s < widest_km_s:
        return best
    caps = [(areas, ratio * values[others].sum()) for areas, others, ratio in window.ratio_limits]
    if all(values[areas].sum() <= cap for areas, cap in caps):
        return best
    fainter, narrower = best.rules.copy(), without(best.rules, window.wing)
    narrower[UPPER, window.core + 1] = max(
        min(widest_km_s, narrower[UPPER, window.core + 1]), narrower[LOWER, window.core + 1]
    )
    for areas, cap in caps:
        fainter[UPPER, areas] = max(cap, 1e-3)
    if not best.rules[UPPER, window.broad[:1, 0]].any():
        return _least(best.again(rules=fainter), best.again(rules=narrower))
    start = values.copy()
    weights = values[window.broad[:, 0]] + 1e-9
    start[window.broad[0, 1:]] = weights @ values[window.broad[:, 1:]] / weights.sum() * (1, 0.7)
    singles = [_from_scratch(best, start, without(each, window.broad[1:, 0])) for each in (fainter, narrower)]
    return _least(*map(_with_more_gaussians, singles))


def _without_outliers(best: WindowSolution) -> WindowSolution:
    """Without cosmic rays and absorption. Residuals under the narrow lines are the lines' own."""
    window, pixels = best.window, best.pixels
    is_clippable = ~is_within(pixels.velocity_km_s, window.unclipped_km_s)
    was_ignored = np.zeros(len(pixels.flux), bool)
    for _ in range(_MAX_CLIPS if window.listed.has_troughs else 1):
        chi = (pixels.flux - best.model) * pixels.weight
        is_ignored = (np.abs(chi) > CLIP_SIGMAS * math.sqrt(best.variance_scale)) & is_clippable
        if window.listed.has_troughs:
            is_ignored |= _is_absorbed(chi, best.model * pixels.weight)
        n_changed = np.count_nonzero(is_ignored != was_ignored)
        if (
            n_changed <= np.count_nonzero(was_ignored) // 5
            or np.count_nonzero(~is_ignored) < 2 * best.n_fitted
        ):
            break
        best, was_ignored = best.again(pixels=pixels._replace(weight=pixels.weight * ~is_ignored)), is_ignored
    return best


def _is_absorbed(chi: Floats, model_sigmas: Floats) -> Bools:
    """Whether a pixel is in a narrow or a broad trough that is both significant and deep."""
    is_absorbed = chi < -np.maximum(TROUGH_SIGMAS, MIN_TROUGH_DEPTH * model_sigmas)
    if len(chi) < len(_TROUGH_BINS):
        return is_absorbed
    summed, summed_model = (
        np.correlate(chi, _TROUGH_BINS, "same"),
        np.correlate(model_sigmas, _TROUGH_BINS, "same"),
    )
    is_trough = summed < -np.maximum(
        TROUGH_SIGMAS * math.sqrt(len(_TROUGH_BINS)), MIN_TROUGH_DEPTH * summed_model
    )
    is_absorbed |= is_trough & (chi < 0)
    return is_absorbed | (np.correlate(is_absorbed, _TROUGH_BINS[:3], "same") > 0) & (chi < -1)


def _without_idle_wing(best: WindowSolution) -> WindowSolution:
    if best.rules[UPPER, best.window.wing] == 0:
        return best
    plain = best.again(rules=without(best.rules, best.window.wing))
    return plain if plain.chi2 - best.chi2 < MIN_WING_DELTA_CHI2 * best.variance_scale else best
