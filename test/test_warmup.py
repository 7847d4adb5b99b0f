from actpose.formats.model import load_model
from actpose.pose.costs.depth import DepthSurface
from actpose.pose.costs.figure import Figure
from actpose.ros.warmup import warm_up, warm_up_cue
from actpose.settings import Settings


def test_the_rehearsal_compiles_the_terms_that_few_frames_need():
    warm_up_cue(Settings())
    warm_up(load_model(None), Settings())
    assert all(term.add_costs.signatures and term.add_derivatives.signatures for term in (DepthSurface, Figure))
