"""Tells when the user has moved a body, which then has no history."""

from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.vectors import dot, get3, get4, get33, norm, rotate6, sub, turn_between
from pybullet_hydro.engine.dynamics.kinematics import direction_of
from pybullet_hydro.engine.tables.records import Body, Clock

_FAITHFUL_TURN = 0.7  # Safely less than the turn in a step that PyBullet cuts short.
_JOLT = 0.02  # A turn [rad] that contacts may make and unmake between PyBullet's own substeps.


@unit
def was_reset(body: Body, clock: Clock) -> bool:
    """Return whether the poses moved otherwise than the velocities say."""
    step, substeps = clock.last_step, clock.bullet_substeps
    for index in range(len(body.links)):
        link = body.links[index]
        if link.dofs == 0:
            continue
        moved = (
            sub(get3(link.local_pivot), get3(link.last_pivot)),
            turn_between(get4(link.last_orientation), get4(link.local_orientation)),
        )
        if index > 0:
            moved = rotate6(get33(body.links[link.parent].rotation), moved)
        blur = 1e-7 + 1e-14 * norm(get3(link.position)) / step
        spin = 0.0
        for k in range(link.first_dof, link.first_dof + link.dofs):
            spin += 0.0 if body.dofs[k].slides else body.dofs[k].measured_velocity ** 2
        for k in range(link.first_dof, link.first_dof + link.dofs):
            dof = body.dofs[k]
            if dof.is_checked and (dof.slides or spin * step * step < _FAITHFUL_TURN**2):
                mean = dot(direction_of(dof), moved[0] if dof.slides else moved[1]) / step
                slack = blur + 1e-6 * abs(dof.measured_velocity)
                # With substeps, now or in a longer step before, the velocity varied by unknown amounts.
                if substeps > 1 or step > 1.5 * clock.step:
                    slack += abs(dof.measured_velocity - dof.last_measured_velocity) + abs(
                        dof.measured_velocity - dof.predicted_velocity
                    )
                    slack += dof.velocity_spread
                    slack += (
                        0.05 * abs(dof.measured_velocity) + clock.gravity * step
                        if dof.slides
                        else _JOLT / step
                    )
                if abs(mean - dof.measured_velocity) > slack:
                    return True
    return False
