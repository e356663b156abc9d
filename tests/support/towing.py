"""Hulls with given proportions, and a tow that leaves them free to sink and trim."""

import numpy as np
import pybullet as p
import trimesh
from rig import RHO, UPRIGHT, G

import pybullet_hydro as hydro


def lofted(length, beam, draft, *, prismatic, midship, transom=0.0):
    """Return a hull with these coefficients, its waterline at z = 0 and its bow toward +x.

    `transom` is a share of the greatest section. With one, the bottom rises aft and the waterline stays wide.
    """
    u = np.sin(0.5 * np.pi * np.linspace(-1, 1, 33)) * 0.4 + 0.6 * np.linspace(-1, 1, 33)
    aft = np.where(u < 0, transom, 0.0)
    curves = [aft + (1 - aft) * (1 - np.abs(u) ** power) ** 1.4 for power in np.geomspace(1, 30, 400)]
    area = min(curves, key=lambda each: abs(np.trapezoid(each, u) / 2 - prismatic)) + 1e-4
    width = area ** np.where(u < 0, 0.2 if transom else 0.6, 0.85)
    depth = area**0.8 * (u < 0) + (u >= 0) if transom else np.ones_like(u)
    fullness = np.clip(midship * area / (width * depth), 0.3, 0.995)
    v = np.append(np.cos(np.linspace(0, 0.5 * np.pi, 10)), 0.0)
    half = 0.5 * beam * width[:, None] * (1 - v ** (fullness / (1 - fullness))[:, None]) + 1e-5 * beam
    z = -draft * depth[:, None] * v
    z[:, -1] = draft
    rings = np.stack(
        np.broadcast_arrays(
            0.5 * length * u[:, None], np.hstack([half, -half[:, ::-1]]), np.hstack([z, z[:, ::-1]])
        ),
        -1,
    )
    index = np.arange(rings[..., 0].size).reshape(rings.shape[:2])
    turned = np.roll(index, -1, axis=1)
    quads = np.stack([index[:-1], turned[:-1], turned[1:], index[1:]], -1)
    quads[:, len(v) :] = np.roll(quads[:, len(v) :], 1, axis=-1)  # Mirrored diagonals.
    port, starboard = index[:, : len(v)], index[:, : len(v) - 1 : -1]
    ends = np.stack([port[:, :-1], starboard[:, :-1], starboard[:, 1:], port[:, 1:]], -1)
    quads = np.vstack([quads.reshape(-1, 4), ends[0], ends[-1][:, ::-1]])
    faces = np.vstack([quads[:, :3], quads[:, [0, 2, 3]]])
    return trimesh.Trimesh(rings.reshape(-1, 3), faces, process=False)


def abreast(mesh, spacing):
    return trimesh.util.concatenate(
        [mesh.copy().apply_translation((0, y, 0)) for y in (-spacing / 2, spacing / 2)]
    )


def afloat(water, mesh, density=RHO):
    """Put a hull in the tank, ballasted to float with its z = 0 on the surface. Return it and its statics."""
    hull = hydro.Hull(mesh)
    statics = hydro.hydrostatics(hull, waterline=0.0, density=density)
    return water.hull(hull, statics.displacement, center=statics.center_of_buoyancy), statics


def towed(water, body, speed, length):
    """Return the steady pull of a line at the centre of mass, which a governor keeps at this speed."""
    period = np.sqrt(length / G)
    gain = 2.0 * water.call(p.getDynamicsInfo, body, -1)[0] / period
    water.call(p.resetBasePositionAndOrientation, body, water.position(body), UPRIGHT)
    water.launch(body, (speed, 0, 0))
    pulls = [-water.sim.report(body).force[0]]
    steady = pulls[0]

    def pull():
        nonlocal steady
        lag = speed - water.velocity(body)[0]
        steady += gain * lag * water.dt / (2.0 * period)
        pulls.append(steady + gain * lag)
        water.push(body, (pulls[-1], 0, 0))

    water.run(16.0 * period, before=pull)
    return np.mean(pulls[-len(pulls) // 4 :])
