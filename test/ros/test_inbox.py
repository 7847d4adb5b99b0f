import time

from sensor_msgs.msg import CameraInfo

from actpose.cameras.synchronizer import Synchronizer
from actpose.formats.ros.images import stamp_of
from actpose.formats.ros.messages import header_message
from actpose.ros.conversions import build
from actpose.ros.diagnostics import WARN
from actpose.ros.inbox import Inbox
from actpose.ros.topics import QUEUE_DEPTH


class Source:
    """What the inbox needs of a subscriber, be it message_filters' or the user's own."""

    def __init__(self, node, topic):
        self._node, self._topic = node, topic

    def registerCallback(self, callback):
        self._node.create_subscription(CameraInfo, self._topic, callback, QUEUE_DEPTH)


def test_work_three_times_slower_than_the_input_builds_up_no_lag(bench):
    publishers = [bench.node.create_publisher(CameraInfo, topic, QUEUE_DEPTH) for topic in "ab"]
    sent, lags = [], []

    def send():
        sent.append(100 + len(sent) / 100)
        for publisher in publishers:
            publisher.publish(CameraInfo(header=header_message(build, sent[-1], "")))

    def work(group):
        assert all(stamp_of(entry.item) == group.stamp for entry in group.entries)
        lags.append(round(100 * (sent[-1] - group.stamp)))
        for _ in range(3):
            time.sleep(0.03)
            send()

    inbox = Inbox(bench.node, Synchronizer("ab", max_wait=1.0), work)
    for topic in "ab":
        inbox.connect(topic, Source(bench.node, topic))
    bench.until(lambda: all(publisher.get_subscription_count() for publisher in publishers))
    bench.node.create_timer(0.5, send)
    bench.until(lambda: len(lags) > 30)
    assert max(lags) <= 3 * QUEUE_DEPTH < len(sent) - len(lags)

    def is_overloaded():
        known = len(lags)
        bench.until(lambda: len(lags) > known + 5)
        return inbox.status().level == WARN

    bench.until(is_overloaded)
    assert inbox.effort < 0.7
