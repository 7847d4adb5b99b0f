"""A DDS domain of its own, with the processes under test and a node that listens to them."""

import itertools
import os
import signal
import subprocess
import time
from collections import defaultdict
from pathlib import Path

import rclpy
from actpose_ros.msg import ActionArray, Observations, SkeletonArray
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

PATIENCE = 120
"""Seconds. Only a failure takes so long, or the first compilation on a busy machine."""
_TELL_OF_KERNELS = {"PYTHONPATH": f"{Path(__file__).with_name('watch')}:{os.environ['PYTHONPATH']}"}
_DOMAINS = (20 + (os.getpid() + number) % 80 for number in itertools.count())


class Process(subprocess.Popen):
    def __init__(self, command, log, environment=None):
        self.path = log
        with log.open("w") as file:
            super().__init__(list(map(str, command)), stdout=file, stderr=subprocess.STDOUT, env=environment)

    @property
    def log(self):
        return "".join(line for line in self.path.read_text().splitlines(True) if not line.startswith("[cache]"))

    def late_kernels(self):
        """Those that numba compiled or loaded after the node went active."""
        return [line for line in self.path.read_text().partition("]: active")[2].splitlines() if "[cache] data" in line]

    def interrupt(self):
        self.send_signal(signal.SIGINT)
        return self.wait(PATIENCE)

    def end(self):
        self.send_signal(signal.SIGCONT)
        self.terminate()  # Lets Fast DDS free its shared memory.
        try:
            self.wait(20)
        except subprocess.TimeoutExpired:
            self.kill()


class Bench:
    def __init__(self, folder, domain=None):
        self.folder, self.domain = folder, domain or next(_DOMAINS)
        self.context = rclpy.Context()
        rclpy.init(context=self.context, domain_id=self.domain, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("bench", context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.processes = []
        self.heard = defaultdict(list)
        self.statuses = {}
        self.skeletons = self.listen(SkeletonArray, "skeletons")
        self.observations = self.listen(Observations, "observations")
        self.actions = self.listen(ActionArray, "actions")
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 100)

    def _on_diagnostics(self, message):
        self.statuses |= {status.name: status for status in message.status}

    def close(self):
        for process in self.processes:
            process.end()
        self.executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self.context)

    def start(self, *command):
        log = self.folder / f"{len(self.processes)}.log"
        self.processes.append(
            Process(command, log, os.environ | _TELL_OF_KERNELS | {"ROS_DOMAIN_ID": str(self.domain)})
        )
        return self.processes[-1]

    def listen(self, kind, topic, qos=1000):
        self.node.create_subscription(kind, topic, self.heard[topic].append, qos)
        return self.heard[topic]

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            crashed = any(process.poll() and "Traceback" in process.log for process in self.processes)
            if crashed or time.monotonic() > deadline:
                statuses = {name: status.message for name, status in self.statuses.items()}
                raise AssertionError("\n".join([str(statuses), *(process.log[-3000:] for process in self.processes)]))
            self.executor.spin_once(0.05)
        return result

    def next(self, messages, condition=lambda _: True, count=1):
        """Waits for so many new messages that meet the condition, and gives the last."""
        known = len(messages)
        return self.until(lambda: [message for message in messages[known:] if condition(message)][count - 1 :])[0]

    def says(self, name, words="ok", level=None):
        """Waits for a fresh diagnostic status. Without a level, any but OK unless the words are `ok`."""
        self.statuses.pop(name, None)

        def fits(status):
            is_ok = status.level == DiagnosticStatus.OK
            return words in status.message and (status.level == level if level else is_ok == (words == "ok"))

        self.until(lambda: name in self.statuses and fits(self.statuses[name]))
        return self.statuses[name]

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        answer = client.call_async(kind.Request(**fields))
        self.until(answer.done)
        return answer.result()
