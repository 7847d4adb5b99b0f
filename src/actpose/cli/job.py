"""One run of `track`: from what the user named to a take."""

import os
import sys
import threading
import webbrowser
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from actpose.files import unused_name
from actpose.settings import Settings

if TYPE_CHECKING:
    from actpose.drawing.screen import Screen
    from actpose.formats.recording.live import LiveRig
    from actpose.formats.run import Run
    from actpose.tracking import Output

_RECORDED = "recording"
"""The folder in a take that `--record` fills."""


@dataclass(frozen=True, repr=False)
class Job:
    sources: tuple[str, ...]
    """One recording, or the webcams and streams of one rig."""
    out: Path
    settings: Settings
    model: Path | None = None
    calibration: Path | None = None
    cameras: list[str] | None = None
    preview: bool = False
    smooth: bool = False
    overwrite: bool = False
    show: bool = False
    record: bool = False

    def run(self, with_bar: bool = True) -> str:
        """Returns what there is to say about the result."""
        import cv2

        from actpose.cli.progress import seconds_bar
        from actpose.formats.model import load_model
        from actpose.formats.recording import open_recording
        from actpose.tracking import track_to_folder

        cv2.setNumThreads(1)  # On pictures as small as ours, its threads cost more than they gain.
        output = self.output()
        output.check_is_free()
        with ExitStack() as resources:
            rig = resources.enter_context(closing(self._connect(output))) if self._is_live() else None
            path = Path(self.sources[0])
            recording = rig.recording if rig else open_recording(path, self.settings, self.calibration, self.cameras)
            model = load_model(self.model)
            bar = seconds_bar("live" if rig else path.name, recording.start, recording.duration, with_bar)
            on_frame = resources.enter_context(bar)
            if rig:
                from actpose.ros.warmup import warm_up, warm_up_cue

                output = replace(output, on_end=rig.close)
                warm_up_cue(self.settings)
                warm_up(model, self.settings)
                click.echo("Tracking. Ctrl-C ends the take.", err=True)
            if self.show:
                output = replace(output, screen=resources.enter_context(closing(_open_screen())))
            run = track_to_folder(recording, model, self.settings, output, on_frame)
        return self._report(run, rig)

    def output(self) -> "Output":
        from actpose.tracking import Output

        recorded = unused_name(self.out / _RECORDED) if self.record else None
        recording = recorded if self._is_live() else Path(self.sources[0])
        inputs = tuple(path for path in (self.calibration, self.model) if path)
        flags = self.preview, self.smooth, self.overwrite
        return Output(self.out, *flags, recording=recording, inputs=inputs, options=self.options())

    def options(self) -> dict[str, str]:
        """Those that were given, and change the result."""
        paths = {"model": self.model, "calibration": self.calibration}
        given = {name: str(path.absolute()) for name, path in paths.items() if path}
        return given | ({"cameras": ",".join(self.cameras)} if self.cameras else {})

    def with_absolute_paths(self) -> "Job":
        return replace(
            self,
            sources=tuple(str(Path(source).absolute()) for source in self.sources),
            out=self.out.absolute(),
            model=self.model and self.model.absolute(),
            calibration=self.calibration and self.calibration.absolute(),
        )

    def _is_live(self) -> bool:
        from actpose.formats.recording.addresses import is_live

        return is_live(self.sources[0])

    def _connect(self, output: "Output") -> "LiveRig":
        from actpose.formats.recording.live import LiveRig

        return LiveRig(self.sources, self.settings, self.calibration, self.cameras, output.recording)

    def _report(self, run: "Run", rig: "LiveRig | None") -> str:
        people = {0: "nobody", 1: "1 person"}.get(len(run.people), f"{len(run.people)} people")
        summary = f"{self.out}: {people} in {run.frames} frames, tracked in {run.timings['wall_seconds']:.1f} s"
        if rig and rig.dropped:
            summary += f"; {rig.dropped} more were dropped to keep up"
        return "\n".join([summary, *(f"Note: {note}" for note in run.notes)])


def _open_screen() -> "Screen":
    from actpose.drawing.screen import Screen

    screen = Screen()
    click.echo(f"Watch at {screen.address}", err=True)
    # Without a desktop, a text browser would take the terminal over.
    if sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        threading.Thread(target=webbrowser.open, args=(screen.address,), daemon=True).start()
    return screen
