"""Runs under the system's Python: decodes the images of a JSON list on standard input with Debian's cv_bridge."""

import json
import sys

from cv_bridge import CvBridge
from sensor_msgs.msg import CompressedImage, Image

bridge, results = CvBridge(), []
for fields in json.load(sys.stdin):
    fields["data"] = bytes(fields["data"])
    if "format" in fields:
        results.append(bridge.compressed_imgmsg_to_cv2(CompressedImage(**fields), "rgb8").tolist())
    else:
        results.append(bridge.imgmsg_to_cv2(Image(**fields), "rgb8").tolist())
json.dump(results, sys.stdout)
