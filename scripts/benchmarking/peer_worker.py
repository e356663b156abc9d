"""Runs a peer in that peer's own Python, so it imports nothing of ours.

The first line of its input is a JSON list: a peer's name and its arguments. It answers with the peer's
version and a force [N]. Each later line is a number of calls to make, and is answered when they are made.
"""

import json
import sys
from importlib.metadata import version


def lxdyn(triangles, height, density, gravity):
    """The force is the buoyancy."""
    import xdyn

    world = xdyn.core.EnvironmentAndFrames()
    world.g, world.rho = gravity, density
    world.rot = angles = xdyn.core.io.YamlRotation("angle", ["z", "y'", "x''"])
    world.set_w_as_default_surface_elevation()
    body = xdyn.core.BodyBuilder(angles).build_for_test("ball", triangles, 0, 0.0, angles, 0.0, True)
    world.k_add(body.get_transform_from_mesh_to_body())
    body.update(world, [0, 0, -height, *[0] * 6, 1, 0, 0, 0], 0.0)  # Its z points down.
    model, states = xdyn.force.FastHydrostaticForceModel("ball", world), body.get_states()

    def run(calls):
        for _ in range(calls):
            body.update_intersection_with_free_surface(world, 0.0)
            wrench = model(states, 0.0, world)
        return wrench

    return run, -run(1).Z()


def mujoco(count, radius, density, speed):
    """The force is the drag on the last ball."""
    import mujoco

    ball = f'<freejoint/><geom size="{radius}" density="500" fluidshape="ellipsoid"/>'
    bodies = "".join(f'<body pos="{3 * (k % 32)} {3 * (k // 32)} 0">{ball}</body>' for k in range(count))
    option = f'<option density="{density}" timestep="{1 / 240}" integrator="implicitfast"/>'
    model = mujoco.MjModel.from_xml_string(f"<mujoco>{option}<worldbody>{bodies}</worldbody></mujoco>")
    data = mujoco.MjData(model)

    def run(calls):
        mujoco.mj_resetData(model, data)
        data.qvel[::6] = speed
        for _ in range(calls):
            mujoco.mj_step(model, data)

    run(1)
    return run, -float(data.qfrc_passive[-6])


def main():
    name, *arguments = json.loads(input())
    run, force = {"lxdyn": lxdyn, "mujoco": mujoco}[name](*arguments)
    print(json.dumps([version(name), force]), flush=True)
    for line in sys.stdin:
        run(int(line))
        print(flush=True)


if __name__ == "__main__":
    main()
