"""STEP files, whose surfaces OpenCASCADE meshes."""

import re
from pathlib import Path

from pybullet_hydro.core.extras import install_hint
from pybullet_hydro.geometry.formats.common import Contents, Unreadable, cut_short
from pybullet_hydro.geometry.formats.gltf import scene_of
from pybullet_hydro.geometry.formats.gltf_data import Document
from pybullet_hydro.geometry.formats.text import whole_text

# Both limits are free of the model's size. A circle cut into arcs of this angle [rad] loses 0.2% of its area.
_ANGLE = 0.1
_SAG = 2e-4  # How far a facet may lie from the surface, as a share of the edge or face that it is on.
_TEXT_OR_COMMENT = re.compile(r"'[^']*'|/\*.*?\*/", re.DOTALL)
_REFERENCE, _DEFINITION = re.compile(r"#0*([1-9]\d*)"), re.compile(r"#0*(\d+)\s*=")


def read(path: Path) -> Contents:
    text = whole_text(path).strip()
    if not text.startswith("ISO-10303-21"):
        raise Unreadable('does not start with "ISO-10303-21", so it is no STEP file. Check its extension.')
    if "END-ISO-10303-21" not in text:
        raise cut_short('it does not end with "END-ISO-10303-21"')
    # OpenCASCADE would leave out the faces that depend on a missing entity, and mesh the rest.
    data = _TEXT_OR_COMMENT.sub("", text.replace("\n", ""))  # A line may end anywhere, even within a number.
    if missing := set(_REFERENCE.findall(data)) - set(_DEFINITION.findall(data)):
        raise cut_short(f"it has no entity #{min(missing, key=int):.20}, which it refers to")
    try:
        import cascadio
    except ImportError:
        raise Unreadable(f"is a STEP file, which needs OpenCASCADE. {install_hint('step')}") from None
    meshed = cascadio.load(text.encode(), "step", tol_linear=_SAG, tol_angular=_ANGLE, tol_relative=True)
    if not meshed:
        raise Unreadable("holds no surfaces that OpenCASCADE can read. Export it again, as AP214 or AP242.")
    return scene_of(Document.of_glb(meshed, None))._replace(up="z")  # In metres, with the file's own axes.
