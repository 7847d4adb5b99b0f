#!/usr/bin/env python3
"""Follows one person: the one whose id is the parameter `person`, or else the first who waves.

The goals lie on the person's own trail, which is known to be free. Nav2 drives to each pose on `goal_pose`.
"""

import math
from collections import deque
from contextlib import suppress

import rclpy
from actpose_ros.msg import Person, PersonArray
from geometry_msgs.msg import PoseStamped
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node

STEP = 0.3  # Metres between the points of the trail, and so between goals.


class FollowPerson(Node):
    def __init__(self) -> None:
        super().__init__("follow_person")
        self.leader = self.declare_parameter("person", -1).value
        self.distance = self.declare_parameter("distance", 1.2).value  # Metres to keep from the person.
        self.goals = self.create_publisher(PoseStamped, "goal_pose", 1)
        self.create_subscription(PersonArray, "people", self.on_people, 5)
        self.trail: deque[tuple[float, float]] = deque(maxlen=100)

    def on_people(self, message: PersonArray) -> None:
        person = next(filter(self.is_leader, message.people), None)
        if person is None or person.state != Person.SEEN:
            return  # The robot goes on to its last goal, and waits there until the same person is back.
        if person.id != self.leader:
            self.leader = person.id
            self.get_logger().info(f"following person {person.id}")
        here = person.position.x, person.position.y
        if not self.trail or math.dist(here, self.trail[-1]) > STEP:
            self.trail.append(here)
            behind = [point for point in self.trail if math.dist(point, here) >= self.distance]
            if behind:
                self.goals.publish(looking_at(here, behind[-1], PoseStamped(header=message.header)))

    def is_leader(self, person: Person) -> bool:
        if self.leader < 0:
            return person.gesture == "wave"
        return self.leader in (person.id, *person.former_ids)


def looking_at(target: tuple[float, float], position: tuple[float, float], goal: PoseStamped) -> PoseStamped:
    goal.pose.position.x, goal.pose.position.y = position
    heading = math.atan2(target[1] - position[1], target[0] - position[0])
    goal.pose.orientation.z = math.sin(heading / 2)
    goal.pose.orientation.w = math.cos(heading / 2)
    return goal


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(FollowPerson())
