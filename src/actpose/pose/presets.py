"""Which measurement models, priors and solver go with each kind of cue."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from actpose.pose.costs.collision import Collision
from actpose.pose.costs.limits import Limits
from actpose.pose.costs.posture import action_postures, usual_posture, usual_shape
from actpose.pose.costs.support import Support
from actpose.pose.measurements.components import ComponentModel
from actpose.pose.measurements.depth import DepthModel, with_true_size
from actpose.pose.measurements.figures import FigureModel
from actpose.pose.measurements.keypoints import KeypointModel
from actpose.pose.measurements.model import Detection, MeasurementModel
from actpose.pose.measurements.pictures import unless_flat
from actpose.pose.measurements.silhouettes import SilhouetteModel
from actpose.pose.problem import Prior, Solver
from actpose.pose.rig.health import Rig
from actpose.pose.solvers.annealed import Annealed
from actpose.pose.solvers.guided import GuidedGaussNewton
from actpose.pose.solvers.mcmc.solver import Mcmc
from actpose.records import Observations
from actpose.settings import Settings


@dataclass(frozen=True)
class Preset:
    models: Sequence[Callable[[Settings, Rig], MeasurementModel]]
    priors: Mapping[Prior, float]
    """With their weights. Terms on pixels overstate their evidence, so the priors beside them must too."""
    solver: Callable[[Settings, int], Solver]
    """From the settings and a seed."""
    refiners: Sequence[Callable[[Detection, Observations], Detection]] = ()
    """They let one cue improve what another has detected."""

    def refined(self, detection: Detection, observations: Observations) -> Detection:
        for refine in self.refiners:
            detection = refine(detection, observations)
        return detection


PRESETS = {
    "keypoints": Preset(
        models=[DepthModel, KeypointModel, FigureModel],
        priors={Support.of: 1.0, Limits.of: 1.0, usual_posture: 1.0},
        solver=GuidedGaussNewton,
        refiners=[with_true_size, unless_flat],
    ),
    "silhouettes": Preset(
        models=[SilhouetteModel],
        priors={Support.of: 20.0, Limits.of: 3.0, usual_posture: 24.0, Collision.of: 1.0},
        solver=Annealed,
    ),
    "components": Preset(
        models=[ComponentModel],
        priors={Support.of: 25.0, action_postures: 2.0, usual_shape: 1.0, Collision.of: 1.0},
        solver=Mcmc,
    ),
}
"""By `cues.kind`."""
