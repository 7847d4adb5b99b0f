"""What the four nodes share: the lifecycle, the parameters, the inbox and the diagnostics."""

import traceback
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from actpose.cameras.synchronizer import Group, Synchronizer
from actpose.errors import InputError
from actpose.formats.model import Model, load_model
from actpose.ros.diagnostics import Reporter, Status
from actpose.ros.inbox import Inbox
from actpose.ros.libraries import how_to_install
from actpose.ros.parameters import declare_settings, is_setting, read_settings
from actpose.ros.warmup import warm_up
from actpose.settings import Settings

_POLL_SECONDS = 0.1


class StageNode(LifecycleNode):
    """A subclass builds its stage in `prepare`, subscribes in `connect`, and calls the stage in `step`."""

    settings: Settings
    inbox: Inbox

    def __init__(self, name: str, defaults: Settings | None) -> None:
        super().__init__(name)
        self.header: Any = None
        """That of the latest output."""
        self._configured = False
        self._while_active = ExitStack()
        self._reporter = Reporter(self)
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)  # Simulated time may stand still.
        declare_settings(self, defaults)
        self.settings = read_settings(self)
        self.add_on_set_parameters_callback(self._vet)
        self._change_state = self._service_change_state.callback
        self._service_change_state.callback = self._change_state_if_possible

    def prepare(self) -> None:
        """Build the stage, with its kernels compiled."""
        raise NotImplementedError

    def connect(self) -> None:
        """Call `open_inbox` and subscribe."""
        raise NotImplementedError

    def step(self, group: Group) -> None:
        raise NotImplementedError

    def restart(self) -> None:
        """Forget the past."""
        raise NotImplementedError

    def withdraw(self) -> None:
        """Take back what was last published under `header`."""

    def statuses(self) -> list[Status]:
        raise NotImplementedError

    def model(self) -> Model:
        return load_model(Path(self.settings.ros.model).expanduser() if self.settings.ros.model else None)

    def warm_model(self) -> Model:
        """The model, with every kernel that uses it compiled."""
        model = self.model()
        self.get_logger().info("loading kernels; the first start compiles them, which can take a minute")
        warm_up(model, self.settings)
        return model

    def until_deactivated(self, undo: Callable[..., Any], *arguments: Any) -> None:
        self._while_active.callback(undo, *arguments)

    def listen(self, kind: type, topic: str, callback: Callable[[Any], None], qos: Any, raw: bool = False) -> Any:
        subscription = self.create_subscription(kind, topic, callback, qos, raw=raw)
        self.until_deactivated(self.destroy_subscription, subscription)
        return subscription

    def every(self, period: float, callback: Callable[[], None]) -> None:
        self.until_deactivated(self.destroy_timer, self.create_timer(period, callback, clock=self.steady_clock))

    def open_inbox(self, synchronizer: Synchronizer) -> None:
        self.inbox = Inbox(self, synchronizer, self.step, self.restart)
        self.until_deactivated(self.inbox.close)
        self.every(_POLL_SECONDS, self.poll)

    def poll(self) -> None:
        self.inbox.poll()

    def stop(self) -> None:
        """Stop listening, and take back what was published."""
        self._while_active.close()
        if self.header is not None:
            self.withdraw()
            self.header = None

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._configure)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._activate)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self.stop)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._configured = False
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self.stop)

    def _change_state_if_possible(self, request: Any, response: Any) -> Any:
        """rclpy would raise, and so end the process, where a C++ node answers no."""
        asked = request.transition.label or request.transition.id
        if any(asked in transition[:2] for transition in self._state_machine.available_transitions):
            return self._change_state(request, response)
        hint = ": for a lifecycle manager, set ros.autostart to false" if self.settings.ros.autostart else ""
        state = self._state_machine.current_state[1]
        self.get_logger().warning(f"transition {asked} is not possible while {state}{hint}")
        response.success = False
        return response

    def _configure(self) -> None:
        self.settings = read_settings(self)
        self.prepare()
        self._configured = True

    def _activate(self) -> None:
        self.restart()
        self.connect()
        self.every(1.0, lambda: self._reporter.report([self.inbox.status(), *self.statuses()]))
        self.get_logger().info("active")

    def _attempt(self, transition: Callable[[], None]) -> TransitionCallbackReturn:
        """rclpy would swallow the exception without a word."""
        try:
            transition()
        except Exception as error:
            self._while_active.close()
            self.get_logger().error(_explanation(error))
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _vet(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {parameter.name: parameter.value for parameter in parameters if is_setting(parameter.name)}
        try:
            read_settings(self, changes)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if changes and self._configured:
            return SetParametersResult(successful=False, reason="settings are read on configure: clean up first")
        return SetParametersResult(successful=True)


def _explanation(error: Exception) -> str:
    if isinstance(error, ImportError):
        return how_to_install(error)
    return str(error) if isinstance(error, InputError | OSError) else traceback.format_exc()
