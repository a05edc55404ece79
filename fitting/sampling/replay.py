"""Replaying a tape for `LANES` points at once, in loops that the processor's vector units can run."""

import math

import numpy as np

from agndb.fitting.arrays import Floats32
from agndb.fitting.compiled import inner, kernel, subroutine
from agndb.fitting.sampling.tracing import EXP, LINEAR, LOG, LOOKUP, PRODUCT, RECIPROCAL, Sums, Tape

LANES = 128
EXP_LIMIT = 40.0
"""Larger exponents are clipped, so that products of two results stay within single precision."""

f4, u8 = np.float32, np.uint64
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_SQRT_HALF_BITS = int(f4(math.sqrt(0.5)).view(np.int32))
_LN_2 = math.log(2)


@inner
def _exp(x: np.float32) -> np.float32:
    """2^n times a Taylor series. The C library's function would take one number at a time."""
    x = min(max(x, f4(-EXP_LIMIT)), f4(EXP_LIMIT))
    n = np.floor(x * f4(1 / _LN_2) + f4(0.5))
    r = x - n * f4(_LN_2)
    series = f4(1) + r * (f4(1) + r * (f4(1 / 2) + r * (f4(1 / 6) + r * (f4(1 / 24) + r * f4(1 / 120)))))
    return series * np.int32((np.int32(n) + _EXPONENT_BIAS) << _MANTISSA_BITS).view(np.float32)


@inner
def _log(x: np.float32) -> np.float32:
    """n ln 2 + 2 artanh((m − 1)/(m + 1)), where x = 2^n m."""
    bits = f4(x).view(np.int32)
    n = np.int32(np.int32(bits - _SQRT_HALF_BITS) >> _MANTISSA_BITS)
    m = np.int32(bits - (n << _MANTISSA_BITS)).view(np.float32)
    s = (m - f4(1)) / (m + f4(1))
    series = s * (f4(2) + s * s * (f4(2 / 3) + s * s * (f4(2 / 5) + s * s * f4(2 / 7))))
    return f4(n) * f4(_LN_2) + series if f4(0) < x < f4(np.inf) else f4(np.nan)


@inner
def _sum(into: Floats32, row: np.uint32, start: np.float32, sums: Sums, terms: Floats32) -> None:
    """Takes the terms four at a time, since storing a row costs more than adding to it."""
    at, end = u8(sums.starts[row]), u8(sums.starts[row + 1])
    if (end - at) & u8(1):
        a, weight_a = sums.sources[at], sums.weights[at]
        for lane in range(LANES):
            into[row, lane] = start + weight_a * terms[a, lane]
        at += u8(1)
    elif at < end:
        a, b = sums.sources[at], sums.sources[at + u8(1)]
        weight_a, weight_b = sums.weights[at], sums.weights[at + u8(1)]
        for lane in range(LANES):
            into[row, lane] = start + weight_a * terms[a, lane] + weight_b * terms[b, lane]
        at += u8(2)
    else:
        for lane in range(LANES):
            into[row, lane] = start
    while at < end:
        a, b = sums.sources[at], sums.sources[at + u8(1)]
        weight_a, weight_b = sums.weights[at], sums.weights[at + u8(1)]
        if at + u8(4) <= end:
            c, d = sums.sources[at + u8(2)], sums.sources[at + u8(3)]
            weight_c, weight_d = sums.weights[at + u8(2)], sums.weights[at + u8(3)]
            for lane in range(LANES):
                pair = weight_a * terms[a, lane] + weight_b * terms[b, lane]
                into[row, lane] += pair + weight_c * terms[c, lane] + weight_d * terms[d, lane]
        else:
            for lane in range(LANES):
                into[row, lane] += weight_a * terms[a, lane] + weight_b * terms[b, lane]
        at += u8(4)


@subroutine
def _forward(tape: Tape, rows: Floats32) -> None:
    for index in range(tape.n_inputs, len(tape.steps)):
        row = np.uint32(index)
        operation, first, second = tape.steps[row, 0], tape.steps[row, 1], tape.steps[row, 2]
        if operation == LINEAR:
            _sum(rows, row, tape.offsets[row], tape.linear, rows)
        elif operation == PRODUCT:
            for lane in range(LANES):
                rows[row, lane] = rows[first, lane] * rows[second, lane]
        elif operation == RECIPROCAL:
            for lane in range(LANES):
                rows[row, lane] = f4(1) / rows[first, lane]
        elif operation == EXP:
            for lane in range(LANES):
                rows[row, lane] = _exp(rows[first, lane])
        elif operation == LOG:
            for lane in range(LANES):
                rows[row, lane] = _log(rows[first, lane])
        elif operation == LOOKUP:
            last = f4(tape.steps[row, 3] - second)
            for lane in range(LANES):
                position = rows[first, lane]
                rows[row, lane] = min(position, last) if position > 0 else f4(0)  # NaN too is kept inside.
            for lane in range(LANES):
                rows[row, lane] = tape.tables[second + np.uint32(rows[row, lane])]


@subroutine
def _backward(tape: Tape, rows: Floats32, gradients: Floats32) -> None:
    """The derivative of the first output with respect to every row, by the chain rule.

    The derivative for a row that nothing uses keeps the zero that the workspace starts with.
    """
    users, linear = tape.other_users, tape.linear_users
    for lane in range(LANES):
        gradients[tape.outputs[0], lane] = 1
    for index in range(tape.outputs[0] - 1, -1, -1):
        row = np.uint32(index)
        at, end = u8(users.starts[row]), u8(users.starts[row + 1])
        if linear.starts[row] < linear.starts[row + 1]:
            _sum(gradients, row, f4(0), linear, gradients)
        elif at < end:
            a, slope_a, factor_a = users.sources[at], tape.slopes[at], users.weights[at]
            for lane in range(LANES):
                gradients[row, lane] = factor_a * rows[slope_a, lane] * gradients[a, lane]
            at += u8(1)
        while at < end:
            a, slope_a, factor_a = users.sources[at], tape.slopes[at], users.weights[at]
            for lane in range(LANES):
                gradients[row, lane] += factor_a * rows[slope_a, lane] * gradients[a, lane]
            at += u8(1)


def workspace(tape: Tape) -> Floats32:
    """Room for the rows, their gradients and a velocity, aligned for the widest vector loads."""
    size = 3 * max(len(tape.steps), 3 * tape.n_inputs + 1) * LANES
    memory = np.zeros(size + 16, np.float32)
    skipped = -memory.ctypes.data % 64 // 4
    return memory[skipped : skipped + size].reshape(3, -1, LANES)


@kernel
def leapfrog(
    tape: Tape,
    memory: Floats32,
    state: Floats32,
    velocity: Floats32,
    covariance: Sums,
    step: Floats32,
    allowance: Floats32,
    beta: np.float32,
    n_steps: int,
) -> tuple[Floats32, int]:
    """Follow Hamilton's equations in the potential |u|²/2 − beta · (first output).

    A column of `state` holds a point u, the first output's gradient there, and the outputs. A point moves
    only if its energy rose by less than its allowance. With no steps, the points are only evaluated.
    Returns the new state, and how many points moved.
    """
    n, moved, n_moved = np.uint32(tape.n_inputs), np.empty_like(state), 0
    rows, gradients = memory[0], memory[1]
    speed, force, kick, rise = memory[2, :n], memory[2, n : 2 * n], memory[2, 2 * n : 3 * n], memory[2, 3 * n]
    for start in range(0, state.shape[1], LANES):
        steps, old_weight = step[start : start + LANES], state[2 * n, start : start + LANES]
        rise[:] = 0
        for i in range(n):
            point, slope = state[i, start : start + LANES], state[n + i, start : start + LANES]
            first_speed = velocity[i, start : start + LANES]
            for lane in range(LANES):
                rows[i, lane], gradients[i, lane] = point[lane], slope[lane]
            for lane in range(LANES):
                speed[i, lane] = first_speed[lane]
        for done in range(n_steps + 1):
            if done or not n_steps:
                _forward(tape, rows)
                _backward(tape, rows, gradients)
            share, drift = f4(1) if 0 < done < n_steps else f4(0.5), f4(done < n_steps)
            for i in range(n):
                for lane in range(LANES):
                    force[i, lane] = share * steps[lane] * (beta * gradients[i, lane] - rows[i, lane])
            for i in range(n if n_steps else 0):
                _sum(kick, np.uint32(i), f4(0), covariance, force)
                for lane in range(LANES):  # The kinetic energy rises by the work that the force does.
                    rise[lane] += force[i, lane] * (speed[i, lane] + f4(0.5) * kick[i, lane])
                    speed[i, lane] += kick[i, lane]
                for lane in range(LANES):
                    rows[i, lane] += drift * steps[lane] * speed[i, lane]
        for i in range(n):
            point = state[i, start : start + LANES]
            for lane in range(LANES):
                rise[lane] += f4(0.5) * (rows[i, lane] - point[lane]) * (rows[i, lane] + point[lane])
        for lane in range(LANES):
            rise[lane] += beta * (old_weight[lane] - rows[tape.outputs[0], lane]) - allowance[start + lane]
            # A path that diverged has a NaN here, and so is rejected.
            rise[lane] = rise[lane] if n_steps else -1
            n_moved += rise[lane] < 0
        for i in range(len(state)):
            found = rows[i] if i < n else gradients[i - n] if i < 2 * n else rows[tape.outputs[i - 2 * n]]
            old, new = state[i, start : start + LANES], moved[i, start : start + LANES]
            for lane in range(LANES):
                if_moved, if_not = found[lane], old[lane]
                new[lane] = if_moved if rise[lane] < 0 else if_not
    return moved, n_moved
