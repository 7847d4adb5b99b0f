"""What knowing people again costs and gets wrong, with a thousand visitors.

They are drawn, one at a time, in random outfits and changing light. A fifth are somebody who was there in the last
five minutes. Half of all tops and most trousers come from a few common colours, so some visitors are dressed alike.
"""

import time
import tracemalloc
from collections import Counter
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from measure import DATA, peer_ms, print_header, print_row

from actpose.body.joints import BONES, JOINTS, KEYPOINTS
from actpose.body.kinematics import link_frames
from actpose.body.skeleton import JOINT_LINKS, KEYPOINT_LINKS, LENGTHS, standing_at
from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.cues.clothes import ClothesCue
from actpose.formats.pictures import LazyPicture
from actpose.pose.solvers.guided import GuidedGaussNewton
from actpose.pose.tracks.identities import Identities
from actpose.pose.tracks.track import Track
from actpose.records import Frame, Observations, People, Sighting, View
from actpose.settings import Settings

VISITS, FRAMES, FPS = 1000, 20, 10
RETURNING, RECENT_SECONDS = 0.2, 300
CAMERA = Camera("door", Lens.usual((320, 240)), np.array([[0, 0, -1, 3], [1, 0, 0, 0], [0, -1, 0, 1], [0, 0, 0, 1.0]]))
COMMON = np.array([(25, 25, 28), (120, 120, 125), (225, 225, 220), (35, 45, 80), (70, 95, 135)])
"""Black, grey, white, navy and denim."""
random = np.random.default_rng(0)


def somebody() -> dict:
    def cloth(common_share: float) -> np.ndarray:
        is_common = random.random() < common_share
        return random.choice(COMMON) * random.normal(1, 0.1, 3) if is_common else random.uniform(20, 230, 3)

    top, trousers, skin = cloth(0.5), cloth(0.8), np.array([236, 190, 162]) * random.uniform(0.4, 1)
    colours = {"wrist": skin if random.random() < 0.4 else top, "hip": trousers, "knee": trousers, "ankle": trousers}
    bones = [colours.get(JOINTS[child].split("_")[-1], top) for _, child in BONES]
    return {"colours": bones, "size": random.normal(1, 0.06)}


def drawn(visitor: dict, links: np.ndarray) -> np.ndarray:
    light = random.uniform(0.75, 1.1) * random.normal(1, 0.03, 3)
    rgb, pixels = np.full((240, 320, 3), 150, np.uint8), CAMERA.project(links[JOINT_LINKS]).astype(int).tolist()
    for (parent, child), colour in zip(BONES, visitor["colours"]):
        cv2.line(rgb, pixels[parent], pixels[child], (colour * light).tolist(), 30 if JOINTS[child] == "neck" else 12)
    return rgb


def visit(visitor: dict, number: int, start: float, identities: Identities, seconds: list[float]) -> int:
    """The id with which the visitor leaves."""
    body = standing_at(np.zeros(2))
    body[LENGTHS] *= visitor["size"]
    track, links = Track(body, start, GuidedGaussNewton(Settings(), 0)), link_frames(body)[0]
    track.id, rgb, keypoints = number, drawn(visitor, links), CAMERA.project(links[KEYPOINT_LINKS])
    for stamp in start + np.arange(FRAMES) / FPS:
        track.stamp = track.seen_at = track.joints_seen_at[:] = stamp
        view = View(CAMERA, (Sighting(random.normal(keypoints, 1), np.full(len(KEYPOINTS), 0.9), None, track.id),))
        began = time.process_time()
        layers = ClothesCue().layers(Frame(CAMERA, stamp, LazyPicture(lambda: rgb)), view, People(stamp))
        identities.corrected(Observations(stamp, (View(CAMERA, view.sightings, layers=tuple(layers)),)), [track])
        identities.recognise([track])
        seconds.append(time.process_time() - began)
    return track.id


def day(interval: float, visits: int) -> tuple[Counter, list[float], Identities]:
    identities, seconds, counts = Identities(Settings().pose.memory), [], Counter()
    owners: dict[int, dict] = {}
    visitors: list[dict] = []
    for number in range(visits):
        recent = visitors[-round(RECENT_SECONDS / interval) :]
        is_back = bool(recent) and random.random() < RETURNING
        visitor = recent[random.integers(len(recent))] if is_back else somebody()
        visitors.append(visitor)
        given = visit(visitor, number, number * interval, identities, seconds)
        counts["returns"] += is_back
        if given != number:
            counts["known" if owners[given] is visitor else "wrong"] += 1
        owners[given] = visitor
    return counts, seconds, identities


def main() -> None:
    day(60, 20)  # Loads the kernels.
    print_header("Every", "Returns", "Known", "Wrong ids", "Mean ms", "Last tenth", "Longest", "Remembered")
    for interval in (120, 20, 3):
        counts, seconds, identities = day(interval, VISITS)
        ms = 1e3 * np.array(seconds)
        row = counts["returns"], counts["known"], counts["wrong"], ms.mean(), ms[-len(ms) // 10 :].mean(), ms.max()
        print_row(f"{interval} s", *row, len(identities))

    tracemalloc.start()
    copied = deepcopy(identities)
    print(f"\n{len(copied)} people take {tracemalloc.get_traced_memory()[0] / 1e6:.2f} MB.")
    tracemalloc.stop()
    with TemporaryDirectory() as scratch:
        print(f"The lite peer takes {peer_ms(DATA / 'rendered' / 'escort', Path(scratch, 'peer'))} CPU ms a frame.")


if __name__ == "__main__":
    main()
