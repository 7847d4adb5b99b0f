#!/usr/bin/env python3
"""Sends the robot to whoever waves. Nav2 drives to each pose on `goal_pose`."""

import math
from contextlib import suppress

import rclpy
from actpose_ros.msg import Person, PersonArray
from geometry_msgs.msg import PoseStamped
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node

PAUSE = 1.5  # Seconds without waving after which a wave is a new one.


class GoToWaver(Node):
    def __init__(self) -> None:
        super().__init__("go_to_waver")
        self.distance = self.declare_parameter("distance", 1.2).value  # Metres to keep from the person.
        self.goals = self.create_publisher(PoseStamped, "goal_pose", 1)
        self.create_subscription(PersonArray, "people", self.on_people, 5)
        self.waved_at: dict[int, float] = {}

    def on_people(self, message: PersonArray) -> None:
        now = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
        self.waved_at = {person: then for person, then in self.waved_at.items() if abs(now - then) < PAUSE}
        for person in message.people:
            if person.gesture == "wave" and person.state == Person.SEEN and person.face.valid:
                if self.waved_at.keys().isdisjoint([person.id, *person.former_ids]):
                    self.get_logger().info(f"going to person {person.id}")
                    self.goals.publish(self.in_front_of(person, PoseStamped(header=message.header)))
                self.waved_at[person.id] = now

    def in_front_of(self, person: Person, goal: PoseStamped) -> PoseStamped:
        facing = math.atan2(person.face.direction.y, person.face.direction.x)
        goal.pose.position.x = person.position.x + self.distance * math.cos(facing)
        goal.pose.position.y = person.position.y + self.distance * math.sin(facing)
        heading = facing + math.pi
        goal.pose.orientation.z = math.sin(heading / 2)
        goal.pose.orientation.w = math.cos(heading / 2)
        return goal


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(GoToWaver())
