"""Least squares over a chain of poses that share one set of lengths. The system is banded, so the time is linear."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solveh_banded

from actpose.body.skeleton import LENGTHS, POSE, POSE_COUNT
from actpose.pose.gaussian import Gaussian

FREE = slice(LENGTHS.stop)
"""The pose and the lengths."""
_REACH = 3
"""So many frames in a row may share a residual."""
_DAMPING = 1.0
"""A precision of each step, which keeps still what nothing else holds."""


class Step(NamedTuple):
    poses: np.ndarray
    """(frames, POSE_COUNT)"""
    lengths: Gaussian
    following: np.ndarray
    """(frames, POSE_COUNT, lengths): how the best poses change with the lengths."""


class Chain:
    """Normal equations. While they are summed, each frame has lengths of its own."""

    def __init__(self, frames: int) -> None:
        self.gradients = np.zeros((frames, FREE.stop))
        self.hessians = np.zeros((_REACH, frames, FREE.stop, FREE.stop))
        """At [lag, frame]: the rows of frame + lag, and the columns of frame."""

    def add(self, errors: np.ndarray, slopes: Sequence[np.ndarray]) -> None:
        """Whitened errors (n, ...), with their slopes (n, ..., free) by frame i, by frame i + 1, and so on."""
        count = len(errors)
        errors = errors.reshape(count, -1)
        slopes = [own.reshape(count, -1, FREE.stop) for own in slopes]
        for first, own in enumerate(slopes):
            self.gradients[first : first + count] += (errors[:, None] @ own)[:, 0]
            for lag, later in enumerate(slopes[first:]):
                self.hessians[lag, first : first + count] += later.swapaxes(1, 2) @ own

    def add_random_walk(self, poses: np.ndarray, precisions: np.ndarray) -> None:
        """`precisions` (frames - 1, POSE_COUNT) are of each step's parameters."""
        gradients, each = precisions * np.diff(poses, axis=0), np.arange(POSE_COUNT)
        self.gradients[:-1, POSE] -= gradients
        self.gradients[1:, POSE] += gradients
        self.hessians[0][:-1, each, each] += precisions
        self.hessians[0][1:, each, each] += precisions
        self.hessians[1][:-1, each, each] -= precisions

    def solve(self, lengths: Gaussian) -> Step:
        """Newton's step. `lengths` is the prior on theirs."""
        between = self.hessians[0][:, POSE, LENGTHS].copy()
        precision = lengths.precision + self.hessians[0][:, LENGTHS, LENGTHS].sum(axis=0)
        for lag in range(1, _REACH):
            blocks = self.hessians[lag, :-lag]
            between[lag:] += blocks[:, POSE, LENGTHS]
            between[:-lag] += blocks[:, LENGTHS, POSE].swapaxes(1, 2)
            own = blocks[:, LENGTHS, LENGTHS].sum(axis=0)
            precision += own + own.T
        between = between.reshape(-1, len(precision))

        # The poses are eliminated first, which leaves a small system for the lengths.
        given = np.column_stack([self.gradients[:, POSE].ravel(), between])
        solved = -solveh_banded(self._bands(), given, overwrite_ab=True, lower=True)
        alone, following = solved[:, 0], solved[:, 1:]
        precision += between.T @ following
        gradient = self.gradients[:, LENGTHS].sum(axis=0) - lengths.precision @ lengths.mean + between.T @ alone
        change = -np.linalg.solve(precision, gradient)
        poses = (alone + following @ change).reshape(-1, POSE_COUNT)
        return Step(poses, Gaussian(change, precision), following.reshape(*poses.shape, -1))

    def _bands(self) -> np.ndarray:
        """The poses' part, in LAPACK's lower banded form."""
        columns = np.concatenate(self.hessians[:, :, POSE, POSE], axis=1)
        bands = np.zeros((len(columns), POSE_COUNT, _REACH * POSE_COUNT))
        for column in range(POSE_COUNT):
            bands[:, column, : bands.shape[2] - column] = columns[:, column:, column]
        bands[:, :, 0] += _DAMPING
        return bands.reshape(-1, bands.shape[2]).T
