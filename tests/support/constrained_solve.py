"""One step of a drivetrain by another road: free coordinates from an SVD, and friction by SciPy's BVLS."""

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import lsq_linear

from pybullet_hydro import drivetrain as dt


def reference_step(parts, commands, speeds, step):
    """Return the shafts' next speeds. Every shaft needs inertia, and the sources must be motors."""
    unit = dict(zip(speeds, np.eye(len(speeds)), strict=True))
    before = np.array(list(speeds.values()))
    inertia, damping, push = np.zeros((3, len(speeds)))
    rigid, rubbing = {}, {}
    for name, part in parts.items():
        command = commands.get(name, 0.0)
        if isinstance(part, dt.Motor):
            inertia += part.inertia * unit[part.shaft]
            damping += part.stall_torque / part.free_speed * unit[part.shaft]
            push += np.clip(command, -1, 1) * part.stall_torque * unit[part.shaft]
        elif isinstance(part, dt.Shaft):
            inertia += part.inertia * unit[part.shaft]
            damping += part.damping * unit[part.shaft]
        elif isinstance(part, dt.Gear):
            ratios = np.ravel(part.ratio)
            if ratio := ratios[int(np.clip(round(command), 0, len(ratios) - 1))]:
                rigid[name] = unit[part.input] - ratio * unit[part.output]
        elif isinstance(part, dt.Clutch):
            rubbing[name] = unit[part.input] - unit[part.output]
        else:
            first, second = (unit[shaft] for shaft in part.outputs)
            rigid[name] = unit[part.input] - part.split * first - (1 - part.split) * second
            rubbing[name] = first - second

    # A row of zeros at the end of each keeps the shapes right when there is no other.
    ties, slips = (np.array([*rows.values(), 0 * before]) for rows in (rigid, rubbing))
    system, momentum, free = inertia + step * damping, inertia * before + step * push, null_space(ties)
    root = np.linalg.solve(np.linalg.cholesky(free.T * system @ free), free.T)
    carried = np.zeros(len(ties))
    for _ in range(1000):  # A differential's friction depends on what it carries, and that on its friction.
        torques = dict(zip(rigid, carried, strict=False))
        limits = [
            _limits(parts[name], np.clip(commands.get(name, 0.0), 0, 1), torques.get(name), speeds)
            for name in rubbing
        ]
        low, high = step * np.array([*limits, (0, 0)]).T
        friction, grips = np.zeros(len(slips)), high - low > 1e-12
        if grips.any():
            bounds = low[grips], high[grips]
            friction[grips] = lsq_linear(root @ slips[grips].T, root @ momentum, bounds, "bvls", tol=1e-14).x
        after = root.T @ root @ (momentum - slips.T @ friction)
        found = np.linalg.lstsq(ties.T, momentum - slips.T @ friction - system * after, rcond=None)[0] / step
        if np.allclose(found, carried, rtol=1e-10, atol=1e-10):
            return dict(zip(speeds, after, strict=True))
        carried += 0.8 * (found - carried)
    raise AssertionError("The reference did not converge.")


def _limits(part, command, carried, speeds):
    """Return the range of the torque that friction can pass from the first shaft to the second."""
    if isinstance(part, dt.Clutch):
        return -command * part.max_torque, command * part.max_torque
    ramp = part.ramps[int(carried * speeds[part.input] < 0)]
    bias, share = part.bias_ratio * (1 + ramp) / (1 - ramp), part.split
    firsts = [carried * odds / (1 + odds) for odds in share / (1 - share) * np.array([bias, 1 / bias])]
    passed, held = share * carried - np.array(firsts), (part.preload + command * part.lock_torque) / 2
    return passed.min() - held, passed.max() + held
