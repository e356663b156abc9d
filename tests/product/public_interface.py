"""Lists what users may rely on, a line for each name. Run it to write the listing anew."""

import argparse
import dataclasses
import importlib
import inspect
import tempfile
from pathlib import Path

import gymnasium
import pybullet as p
import trimesh

import pybullet_hydro as hydro
from pybullet_hydro import drivetrain, envs
from pybullet_hydro.cli.main import _build_parser
from pybullet_hydro.envs.setup import Setup

LISTING = Path(__file__).with_suffix(".txt")
MODULES = ("", ".drivetrain", ".sensors", ".vehicles", ".tank", ".envs", ".envs.sb3")
# The package makes these, so how they are built is its own affair.
RESULTS = {"Controller", "Report", "SavedState", "Waves", "Decay", "Resistance", "Response"}
PROTOCOLS = ("__add__", "__call__", "__enter__", "__getitem__", "__iter__", "__len__")


def listing():
    """Return {name: what it is}, in the order of the file."""
    lines = {}
    for suffix in MODULES:
        module = importlib.import_module(f"pybullet_hydro{suffix}")
        for name in sorted(module.__all__):
            lines |= described(f"hydro{suffix}.{name}", getattr(module, name))
    lines["hydro.envs.MarineEnv's **parts"] = signature(Setup)
    with tempfile.TemporaryDirectory() as folder:
        lines |= returned(Path(folder))
    return lines | environments() | command(_build_parser())


def read():
    return dict(line.split(": ", 1) for line in LISTING.read_text("utf-8").splitlines())


def signature(function):
    found = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in found.parameters.values() if each.name != "self"]
    text = str(found.replace(parameters=bare, return_annotation=found.empty))
    return text.replace(repr(hydro.DEFAULT_FORCES), "DEFAULT_FORCES")


def is_ours(kind):
    return kind.__module__.startswith("pybullet_hydro")


def described(name, value):
    if inspect.ismodule(value):
        return {name: "module"}
    if not inspect.isclass(value):
        return {name: f"function{signature(value)}" if callable(value) else repr(value)}
    if issubclass(value, Exception):
        bases = [
            each.__name__ for each in value.__mro__[1:-2] if not is_ours(each) or each is hydro.HydroError
        ]
        return {name: f"a kind of {', '.join(bases) or 'Exception'}"}
    if value.__name__ in RESULTS:
        return {name: "class"} | members(name, value)
    return {name: f"class{signature(value)}"} | members(name, value, inspect.signature(value).parameters)


def members(owner, kind, known=()):
    fields = [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    shown = [name for name in fields if not name.startswith("_") and name not in known]
    lines = {f"{owner}'s fields": ", ".join(shown)} if shown else {}
    for name in sorted({name for base in kind.__mro__ if is_ours(base) for name in vars(base)} - set(fields)):
        if not name.startswith("_") or name in PROTOCOLS:
            value = getattr(kind, name)
            if callable(value):
                is_abstract = getattr(value, "__isabstractmethod__", False)
                lines[f"{owner}.{name}"] = f"{'abstract ' * is_abstract}method{signature(value)}"
            else:
                lines[f"{owner}.{name}"] = "settable" if getattr(value, "fset", None) else "attribute"
    return lines


def attributes(owner, instance):
    """Return those that its class does not show."""
    names = sorted(name for name in set(dir(instance)) - set(dir(type(instance))) if name[0] != "_")
    return {f"{owner}'s attributes": ", ".join(names)} if names else {}


def unnamed(owner, instance):
    """Describe an object whose class has no public name."""
    kind = type(instance)
    return members(owner, kind) | ({} if dataclasses.is_dataclass(kind) else attributes(owner, instance))


def devices():
    at, ahead = {"position": (0, 0, -0.3)}, {"direction": (1, 0, 0)}
    screw = hydro.Propeller(**at, **ahead, diameter=0.2, pitch_ratio=1, area_ratio=0.5, blades=3)
    parts = {
        "motor": drivetrain.Motor("a", stall_torque=1, free_speed=9, inertia=1),
        "engine": drivetrain.Engine("a", curve=([1, 9], [1, 1]), inertia=1),
        "clutch": drivetrain.Clutch("a", "b", max_torque=1),
        "gear": drivetrain.Gear("b", "c", ratio=(1, -1)),
        "differential": drivetrain.Differential("c", ("d", "e"), lock_torque=1),
        "shaft": drivetrain.Shaft("d", inertia=1),
        "screw": drivetrain.Screw("e", screw),
    }
    return (
        hydro.Thruster(**at, **ahead, max_thrust=9, max_angle=1),
        screw,
        hydro.Foil(**at, chord=0.1, span=0.2),
        hydro.Ballast(**at, volume=0.1, rate=0.1),
        hydro.Mooring(anchor=(0, 0, -5), length=9, weight=1, stiffness=1e4),
        hydro.Drivetrain(parts),
    )


def returned(folder):
    """Describe what calls return, and the names that a report and a record give."""
    client, hull, states = p.connect(p.DIRECT), hydro.Hull(trimesh.creation.box((2, 1, 0.5))), []
    try:
        p.setGravity(0, 0, -9.81, client)
        sim, body = hydro.attach(client=client), hydro.spawn(hull, mass=500, client=client)

        def own(state):
            states.append(state)
            return (0, 0, 0), (0, 0, 0)

        sim.add(
            body,
            forces=[*hydro.DEFAULT_FORCES, hydro.Drag(1), hydro.Lift(1), hydro.Damping(linear=[1] * 6), own],
        )
        handles = [sim.mount(body, device) for device in devices()]
        common = members("mount()", type(handles[0]))
        lines = (
            attributes("hydro.Hull", hull)
            | unnamed("hydrostatics()", hydro.hydrostatics(hull, mass=500))
            | common
        )
        for handle in handles:
            owner = f"mount({type(handle.device).__name__})"
            found = unnamed(owner, handle)
            lines |= {name: found[name] for name in found if name.replace(owner, "mount()") not in common}
        lines |= unnamed("mount(Drivetrain)['motor']", handles[-1]["motor"]) | unnamed(
            "hold()", sim.hold(body)
        )
        lines |= unnamed("Camera.record()", hydro.Camera(sim, body).record(folder / "film.gif"))
        lines["Report.components"] = ", ".join(sim.report(body).components)
        lines |= unnamed("A force function's state", states[0])
        with hydro.Recorder(sim, {"boat": body}) as record:
            record.save_csv(folder / "record.csv")
        for name, unit in record.units.items():
            if name.count(".") < 2 or not name.endswith((".force", ".torque")) or "drivetrain" in name:
                lines[f"Recorder['{name}']"] = unit
        lines["A record's first columns"] = ",".join((folder / "record.csv").read_text().split(",")[:11])
        for name in ("otter", "wamv", "bluerov2", "remus100", "moored_buoy"):
            vehicle = getattr(hydro.vehicles, name)(sim)
            lines[f"{name}().action_names"] = repr(vehicle.action_names)
        return lines | attributes("hydro.vehicles.Vehicle", vehicle)
    finally:
        p.disconnect(client)


def environments():
    lines = {}
    for name, spec in gymnasium.registry.items():
        if spec.namespace == "pybullet_hydro":
            lines[name] = f"{spec.max_episode_steps} steps of {spec.entry_point}, with {spec.kwargs}"
            with envs.MarineEnv(**spec.kwargs) as env:
                lines[f"{name} actions"] = ", ".join(env.action_names)
                lines[f"{name} observations"] = ", ".join(env.observation_names)
                env.reset(seed=0)
                lines[f"{name} info"] = ", ".join(env.step(0 * env.action_space.low)[4])
                episode = env.episode
    return lines | unnamed("MarineEnv.episode", episode)


def command(parser, line="pybullet-hydro"):
    lines = {}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, own in action.choices.items():
                lines |= command(own, f"{line} {name}")
        elif action.dest != "help":
            facts = {"count": action.nargs, "default": action.default}
            facts["choices"] = action.choices and " ".join(action.choices)
            words = [f"{fact} {value}" for fact, value in facts.items() if value is not None]
            words += ["needed"] * bool(action.required and action.option_strings)
            name = " ".join(action.option_strings) or action.dest.upper()
            lines[f"{line} {name}"] = "switch" if action.nargs == 0 else "; ".join(words) or "one value"
    return lines


if __name__ == "__main__":
    LISTING.write_text("".join(f"{name}: {what}\n" for name, what in listing().items()), "utf-8")
