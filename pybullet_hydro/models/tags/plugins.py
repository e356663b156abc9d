"""Hands each plugin to its reader, and lists what none of them used."""

import re
from collections.abc import Callable, Iterator

from pybullet_hydro.core.errors import InputError
from pybullet_hydro.models.description import Model, Plugin
from pybullet_hydro.models.documents import Node
from pybullet_hydro.models.tags import gazebo, uuv, vrx
from pybullet_hydro.models.tags.stated import NotUsed, Stated

Reader = Callable[[Stated, Plugin], None]

# By `plugin_words`. The first match counts, and they are read in this order: hulls, then what they carry.
_READERS: dict[str, Reader] = {
    r"underwaterobject(ros)?plugin": uuv.underwater_object,
    r"simplehydrodynamics": vrx.simple_hydrodynamics,
    r"\b(lib)?surface(so)?\b|vrxsurface\b": vrx.surface,
    # That of asv_wave_sim, with "waves" in its file's name, has no coefficients.
    r"^(?!.*waves).*((sim|gazebo)hydrodynamicssystem|(systems|tethys)hydrodynamics)": gazebo.hydrodynamics,
    r"^fluidaddedmass$": gazebo.fluid_added_mass,
    r"buoyancysystem|systemsbuoyancy\b|^libbuoyancypluginso": gazebo.buoyancy,
    r"(sim|gazebo)thrustersystem|systemsthruster\b": gazebo.thruster,
    r"^lib(uuv)?thruster(ros)?plugin": uuv.thruster,
    r"(sim|gazebo)liftdragsystem|systemsliftdrag\b|^libliftdragplugin": gazebo.lift_drag,
    r"^lib(uuv)?fin(ros)?plugin": uuv.fin,
    r"buoyancyengine": gazebo.buoyancy_engine,
    r"jointpositioncontroller": gazebo.joint_position_controller,
}
# Plugins that put no force on anything: sensors, messages, power, autopilots, and a world's own machinery.
_NO_FORCE = re.compile(
    r"sensor|publish|broadcast|comms|commplugin|topic|record|logg|battery|ardupilot|mavlink|roscontrol|camera|sonar"
    r"|lidar|laser|imu(?!l)|gps|navsat|dvl|magnetometer|altimeter|pressure(ros)?plugin|subseapressure|posegt"
    r"|rospd|rosrpt|roscpc|pinger|acoustic|rangebearing|odometry|label|contactsystem|physicssystem|usercommands"
    r"|visual|particle|forcetorque|jointcontroller|jointtrajectory"
)
# Within a plugin that was read: what only says how to talk to it or to draw it, or belongs to the world.
_NO_PHYSICS = re.compile(
    r"topic|name(space)?$|debug|visual|verbose|update_?rate|_gain$|^velocity_control$|^thrusterID$|^type$|_frame$"
    r"|^wavefield$|^fluid_level$|^use_global_current$|^power_load$",
    re.IGNORECASE,
)


def read_tags(model: Model) -> Stated:
    stated, left = Stated(model), list(model.plugins)
    for pattern, reader in _READERS.items():
        for plugin in [each for each in left if re.search(pattern, gazebo.plugin_words(each))]:
            left.remove(plugin)
            _read(stated, plugin, reader)
    stated.unused += [_label(each.node) for each in left if not _NO_FORCE.search(gazebo.plugin_words(each))]
    return stated


def _read(stated: Stated, plugin: Plugin, reader: Reader) -> None:
    node = plugin.node
    node.mark_read(False)
    try:
        reader(stated, plugin)
    except NotUsed as reason:
        stated.unused.append(f"{_label(node)}: {reason}")
    except InputError as error:
        if str(error).startswith('"'):  # It names its file already.
            raise
        raise node.error(f"cannot be used. {error}") from None
    else:
        if unread := dict.fromkeys(_unread(node)):
            stated.unused.append(f"{', '.join(unread):.400} in {_label(node)}")


def _unread(node: Node) -> Iterator[str]:
    for child in node.children:
        if child.is_read:
            yield from _unread(child)
        elif not _NO_PHYSICS.search(child.tag) and (child.children or child.text.strip("0. \t\r\n")):
            yield f"<{child.tag}>"


def _label(node: Node) -> str:
    if node.tag != "plugin":
        return f"<{node.tag}>"
    name, file = node.get("@name"), node.get("@filename")
    return f'the plugin "{name or file:.80}"' + (
        f" ({file:.80})" if name and file and "::" not in name else ""
    )
