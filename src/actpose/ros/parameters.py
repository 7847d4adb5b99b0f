"""The settings as ROS parameters."""

import logging
import sys
from collections.abc import Mapping
from typing import Any

import msgspec.inspect
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import InvalidParameterValueException
from rclpy.node import Node

from actpose.errors import InputError
from actpose.settings import PRESETS, Declaration, Settings, declarations, load_settings

_log = logging.getLogger(__name__)
_DECLARED = {each.key: each for each in declarations() if not each.key.startswith("training.")}


def declare_settings(node: Node, defaults: Settings | None) -> None:
    """Without `defaults`, the parameter `preset` chooses them."""
    if defaults is None:
        about = ParameterDescriptor(description=f"One of: {', '.join(PRESETS)}.", read_only=True, dynamic_typing=True)
        defaults = load_settings(str(node.declare_parameter("preset", "default", about).value))
    for key, declaration in _DECLARED.items():
        value = declaration.value_in(defaults)
        try:
            # ROS has no empty list of strings, and the settings take the text `a,b` for a list.
            node.declare_parameter(
                key, list(value) or "" if isinstance(value, tuple) else value, _describe(declaration)
            )
        except InvalidParameterValueException as error:
            raise InputError(f"{key} is out of range: {error}") from error
    for key in node._parameter_overrides:  # rclpy would pass over a misspelt name in silence.
        if not node.has_parameter(key):
            try:
                load_settings(changes={key: ""})
            except InputError as error:
                _log.warning("%s ignores a parameter: %s", node.get_name(), error)


def read_settings(node: Node, changes: Mapping[str, Any] = {}) -> Settings:
    """From the node's parameters, as they would be after `changes`."""
    values = {key: changes.get(key, node.get_parameter(key).value) for key in _DECLARED}
    return load_settings(changes={key: _as_declared(value, _DECLARED[key]) for key, value in values.items()})


def is_setting(key: str) -> bool:
    return key in _DECLARED


def _as_declared(value: Any, declaration: Declaration) -> Any:
    """ROS types a value by its looks, so a camera named `1` arrives as a number."""
    if isinstance(value, str) or not isinstance(declaration.default, str | tuple):
        return value
    return str(value) if isinstance(value, int | float) else [str(item) for item in value or ()]


def _describe(declaration: Declaration) -> ParameterDescriptor:
    """Typed loosely, so that `1` will do for `1.0`; the settings check the type."""
    kind = declaration.type
    descriptor = ParameterDescriptor(description=declaration.description, dynamic_typing=True)
    if isinstance(kind, msgspec.inspect.LiteralType):
        descriptor.additional_constraints = f"One of: {', '.join(map(str, kind.values))}."
    elif isinstance(kind, msgspec.inspect.IntType | msgspec.inspect.FloatType):
        low = next((bound for bound in (kind.ge, kind.gt) if bound is not None), -sys.maxsize)
        high = next((bound for bound in (kind.le, kind.lt) if bound is not None), sys.maxsize)
        if isinstance(kind, msgspec.inspect.IntType):
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    return descriptor
