"""Which of the compiled units some fluids need."""

from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.fluids.layout import HEIGHTS, MESH, SLOPE, UNIFORM, WAVES, Fluid

_SURFACE_FEATURES = {
    SLOPE: Feature.SAMPLED_FLUID,
    WAVES: Feature.SAMPLED_FLUID | Feature.WAVES,
    HEIGHTS: Feature.SAMPLED_FLUID | Feature.SURFACE_MAP,
    MESH: Feature.SAMPLED_FLUID | Feature.SURFACE_MAP,
}


def fluid_features(fluids: Table[Fluid]) -> Feature:
    """Return the features that the surfaces and currents in these rows need."""
    features = Feature.NONE
    for kind in set(fluids["surface"].tolist()):
        features |= _SURFACE_FEATURES.get(kind, Feature.NONE)
    is_varying = (fluids["flow"] != UNIFORM).any()
    return features | Feature.VARYING_CURRENT | Feature.SAMPLED_FLUID if is_varying else features
