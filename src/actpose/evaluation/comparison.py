"""A result beside its truth: every figure, as numbers and as text."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from actpose.errors import InputError
from actpose.evaluation.actions import SILENCE, ActionScores, report_delays, score_actions
from actpose.evaluation.poses import LIMB_JOINTS, PoseScores, score_poses
from actpose.evaluation.rays import score_rays
from actpose.formats.label_files import tier_paths
from actpose.formats.labels import read_segments, with_one_spelling
from actpose.formats.rays import RAYS_FILE, read_rays
from actpose.formats.scores import SCORES_FILE, ScoreTrace, read_scores
from actpose.formats.takes import ACTIONS_FILE, JOINTS_FILE, read_motions
from actpose.records import GESTURE, NO_GESTURE, Segment, Take


@dataclass(frozen=True, eq=False)
class Comparison:
    poses: PoseScores | None
    actions: ActionScores | None
    answers: list[Segment]
    truth: list[Segment]
    traces: dict[int, ScoreTrace]
    tiers: dict[str, ActionScores] = field(default_factory=dict)
    ray_errors: dict[str, float] = field(default_factory=dict)

    def ids(self) -> dict[int, list[int]]:
        """Each true person's ids in the result."""
        return self.poses.ids() if self.poses else {segment.person: [segment.person] for segment in self.truth}

    def figures(self) -> dict[str, float]:
        figures = (self.poses.figures() if self.poses else {}) | (self.actions.figures() if self.actions else {})
        if delays := report_delays(self.traces, self.truth, self.ids()):
            figures |= {"delay_s": np.median(delays), "delay_p90_s": np.percentile(delays, 90)}
        for tier, scores in self.tiers.items():
            figures |= scores.accuracies(tier)
        figures |= self.ray_errors
        digits = {name: 1 if name.endswith(("_mm", "_deg")) else 3 for name in figures}
        return {name: round(np.asarray(value).item(), digits[name]) for name, value in figures.items()}

    def joint_table(self) -> list[list[str]]:
        if not (self.poses and self.poses.matches):
            return []
        errors = zip(LIMB_JOINTS, self.poses.joint_errors().T)
        rows = [[joint, f"{own.mean():.1f}", f"{np.percentile(own, 95):.1f}"] for joint, own in errors]
        return [["joint", "error_mm", "error_p95_mm"], *rows]

    def confusion(self) -> tuple[list[str], list[str], np.ndarray]:
        """True classes, answers, and the share of each true class's instants that got each answer."""
        assert self.actions
        true = list(self.actions.recalls())
        counts = [self.actions.confusion[action] for action in true]
        said = true + sorted(set().union(*counts) - set(true), key=lambda name: (name == SILENCE, name))
        return true, said, np.array([[own[answer] / own.total() for answer in said] for own in counts])

    def confusion_table(self) -> list[list[str]]:
        if not (self.actions and self.actions.recalls()):
            return []
        true, said, shares = self.confusion()
        return [["true \\ said", *said], *([name, *(f"{x:.2f}" for x in row)] for name, row in zip(true, shares))]


def compare(result: Path, truth: Take) -> Comparison:
    """Where there are no poses to match people by, the result's ids are taken to be the truth's."""
    poses = score_poses(read_motions(result), truth.motions) if (result / JOINTS_FILE).exists() else None
    poses = poses if poses and poses.true_poses else None
    ids = poses.ids() if poses else None
    answers, actions, traces = [], None, {}
    if truth.segments and (result / ACTIONS_FILE).exists():
        classes = [segment.action for segment in truth.segments]
        answers = with_one_spelling(read_segments(result / ACTIONS_FILE), classes)
        actions = score_actions(answers, truth.segments, ids)
        traces = read_scores(result / SCORES_FILE, classes) if (result / SCORES_FILE).exists() else {}
    tiers = {
        tier: _score_tier(tier, read_segments(path), truth.tiers[tier], ids)
        for tier, path in tier_paths(result).items()
        if truth.tiers.get(tier)
    }
    ray_errors = {}
    if truth.rays and (result / RAYS_FILE).exists():
        same_ids = {person: [person] for _, person in truth.rays}
        ray_errors = score_rays(read_rays(result), truth.rays, same_ids if ids is None else ids)
    if not (poses or actions or tiers or ray_errors):
        raise InputError(f"{result} has nothing to compare: it and the truth both need {JOINTS_FILE} or {ACTIONS_FILE}")
    return Comparison(poses, actions, answers, truth.segments, traces, tiers, ray_errors)


def _score_tier(
    tier: str, answers: list[Segment], truth: list[Segment], ids: dict[int, list[int]] | None
) -> ActionScores:
    truth = with_one_spelling(truth, [NO_GESTURE])
    answers = with_one_spelling(answers, [segment.action for segment in truth])
    return score_actions(answers, truth, ids, NO_GESTURE if tier == GESTURE else SILENCE)
