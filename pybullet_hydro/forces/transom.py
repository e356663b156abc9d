"""A steep stern, which the flow leaves, and which runs dry at speed."""

from pybullet_hydro.core.compiler.jit import kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.simd.lanes import load, load3, maximum, minimum, splat, total
from pybullet_hydro.core.vectors import TINY, Vec, dot
from pybullet_hydro.wetting.layout import Patch

# A stern begins to count as a transom at 35 degrees to the flow, and does in full at 55 (as sines).
ATTACHED, SEPARATED = 0.57, 0.82
BASE_SUCTION = 0.3  # Over rho U^2 / 2. It dries a transom at U^2 = 6.7 g T, as tanks show.


@kernel
def dry_transom(patches: Table[Patch], ahead: Vec, speed: float, gravity: float) -> tuple[float, float]:
    """Return the transom's submerged area, and over rho the hydrostatic force that is lost as it runs dry."""
    area, moment = splat(0.0), splat(0.0)
    for index in range(len(patches)):
        astern = -dot(ahead, load3(patches[index].normal))
        steep = minimum(maximum((astern - ATTACHED) * (1.0 / (SEPARATED - ATTACHED)), 0.0), 1.0)
        shadow = steep * astern * load(patches[index].exposed, 0)
        area += shadow
        moment += shadow * maximum(load(patches[index].depth, 0), 0.0)
    draft = 2.0 * total(moment) / (total(area) + TINY)  # Of a rectangle with that area and moment.
    drop = 0.5 * BASE_SUCTION * speed * speed
    return total(area), gravity * total(moment) * (drop / max(gravity * draft, drop)) ** 2
