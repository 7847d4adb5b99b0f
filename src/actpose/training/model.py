"""Training a whole model or extending one, and trying it on people whom it has not seen."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from actpose.actions.model import Tier, tiers_from_arrays, tiers_to_arrays
from actpose.actions.recogniser import ARM, BODY
from actpose.actions.tiers import ACTION, summarise_tiers
from actpose.errors import InputError
from actpose.evaluation.actions import ActionScores
from actpose.formats.labels import spelling_key, with_one_spelling
from actpose.records import GESTURE, NO_GESTURE, POSTURE, UNKNOWN, Model, Take
from actpose.settings import Settings
from actpose.training.curriculum import segments_by_tier
from actpose.training.examples import Example, examples_of
from actpose.training.extension import answers, extension_lesson, is_news
from actpose.training.handedness import handed_classes, names_a_side
from actpose.training.held_out import Cast, Who, choose_held_out, try_on
from actpose.training.library import Library
from actpose.training.manifolds import train_manifolds
from actpose.training.recognisers import Lesson
from actpose.training.samples import Recipe

STEPS = 4
"""How often `train_model` calls `progress`."""
_MOST_CLASSES = 100
_SUMMARY_TIERS = (ACTION, POSTURE, GESTURE)
_RESTS = (UNKNOWN, NO_GESTURE)
_PAUSE_EMPHASIS = 3.0
"""No gesture is far commoner than any gesture, and takes more forms."""


@dataclass(frozen=True, eq=False)
class Training:
    model: Model
    cast: Cast
    handed: set[str]
    held_out: list[Who]
    scores: dict[str, ActionScores]
    """By tier, of a live run on the people held out, by smaller forests that were grown without them."""
    resemblances: dict[str, Counter[str]]
    """For each added class, what the model called its examples before, in ticks."""


@dataclass(frozen=True, eq=False)
class _Course:
    """How one tier comes about: from a lesson, on top of an earlier recogniser, or both."""

    lesson: Lesson | None
    earlier: Tier | None = None

    def grow(self, trees: int, without: Collection[Example] = ()) -> Tier:
        if self.earlier:
            return Tier(self.earlier.base, self.lesson.grow(trees // 2, without) if self.lesson else None)
        assert self.lesson
        return Tier(self.lesson.grow(trees, without))


def train_model(
    takes: Sequence[Take],
    settings: Settings,
    base: Model | None = None,
    progress: Callable[[], object] = int,
    hold_out: bool = True,
) -> Training:
    """With a `base`, its forests are kept, and what it has been taught before is learned again with the takes."""
    library = Library.from_arrays(base.examples) if base else Library()
    earlier = tiers_from_arrays(base.actions_3d) if base else {}
    takes = _spelled_alike(takes, [*_RESTS, *(name for tier in earlier.values() for name in tier.classes)])
    cast = Cast.of(takes, segments_by_tier(takes, earlier))
    library = _with_examples(library, cast, earlier, settings)
    handed = library.handed | _one_sided(library, earlier)

    names = dict.fromkeys([*earlier, *library.background])
    courses = {name: _course(name, earlier.get(name), library, handed, settings) for name in names}
    progress()
    tiers = {name: course.grow(settings.training.trees) for name, course in courses.items()}
    progress()
    held_out = choose_held_out(cast, {name for tier in earlier.values() for name in tier.classes}) if hold_out else []
    scores = {}
    if held_out:
        unseen = cast.examples_of(held_out)
        trial = {name: course.grow(settings.training.trees // 2, unseen) for name, course in courses.items()}
        scores = try_on(Model(actions_3d=tiers_to_arrays(trial)), cast, held_out, settings)
    progress()
    actions_2d = tiers_to_arrays(
        {ACTION: _flat_course(takes, base, library, handed, settings).grow(settings.training.trees // 4)}
    )
    manifolds = train_manifolds(
        _with_new_postures(takes, base), base.manifolds if base else None, settings.training.embedding
    )
    progress()

    model = Model(actions_2d, manifolds, tiers_to_arrays(tiers), library.to_arrays())
    return Training(model, cast, handed, held_out, scores, _resemblances(cast, earlier, settings))


def _spelled_alike(takes: Sequence[Take], known: list[str]) -> list[Take]:
    names = known + [s.action for take in takes for own in (take.segments, *take.tiers.values()) for s in own]
    return [
        Take(
            take.motions,
            with_one_spelling(take.segments or summarise_tiers(take.tiers), names),
            {t: with_one_spelling(own, names) for t, own in take.tiers.items()},
        )
        for take in takes
    ]


def _with_examples(library: Library, cast: Cast, earlier: dict[str, Tier], settings: Settings) -> Library:
    if not cast.examples:
        raise InputError("no labelled action has any poses: add rows of person,start,end,action to actions.csv")
    background, taught = dict(library.background), dict(library.taught)
    for tier in cast.examples:
        examples = cast.in_tier(tier)
        if tier in earlier:
            taught[tier] = taught.get(tier, []) + examples
            _check_classes({*earlier[tier].classes, *(example.action for example in examples)})
        elif tier != GESTURE or len(cast.examples) == 1 or any(e.action != NO_GESTURE for e in examples):
            background[tier] = examples
            _check_classes({example.action for example in examples})
    everything = [example for shelf in (background, taught) for own in shelf.values() for example in own]
    return Library(background, taught, library.handed | _declared_handed(everything, settings))


def _check_classes(classes: set[str]) -> None:
    if len(classes) < 2:
        raise InputError(f"'{min(classes)}' is the only class: label another, or add it to others with --extend")
    if len(classes) > _MOST_CLASSES:
        raise InputError(f"{len(classes)} classes are more than {_MOST_CLASSES}: give repeats of an action one name")


def _declared_handed(examples: list[Example], settings: Settings) -> set[str]:
    classes = {spelling_key(example.action): example.action for example in examples}
    for name in settings.training.handed:
        if spelling_key(name) not in classes:
            raise InputError(f"training.handed names '{name}': choose from {', '.join(sorted(classes.values()))}")
    return {classes[spelling_key(name)] for name in settings.training.handed}


def _one_sided(library: Library, earlier: dict[str, Tier]) -> set[str]:
    """The classes being learned that tell left from right. In a tier such as `left_hand`, all do."""
    handed = set()
    for tier, examples in (
        {t: own for t, own in library.background.items() if t not in earlier} | library.taught
    ).items():
        handed |= {example.action for example in examples} if names_a_side(tier) else handed_classes(examples)
    return handed - set(_RESTS)


def _course(name: str, earlier: Tier | None, library: Library, handed: set[str], settings: Settings) -> _Course:
    examples = (library.taught if earlier else library.background).get(name, [])
    handed = handed & {example.action for example in examples}
    if not earlier:
        subject = ARM if name == GESTURE else BODY
        recipe = Recipe(subject, handed=handed, ignores_arms=name == POSTURE, emphasis={NO_GESTURE: _PAUSE_EMPHASIS})
        return _Course(Lesson(examples, recipe, settings.training))
    news = [example for example in examples if is_news(earlier.base, example, settings)]
    if not news:
        return _Course(None, earlier)
    familiar = [example for example in examples if example not in set(news)]
    background = library.background.get(name, [])
    return _Course(extension_lesson(earlier.base, news, familiar, background, handed, settings), earlier)


def _flat_course(
    takes: Sequence[Take], base: Model | None, library: Library, handed: set[str], settings: Settings
) -> _Course:
    """Stage 2 has one label at a time: the summary."""
    if not base:
        examples = [example for take in takes for own in examples_of(take).values() for example in own]
        return _Course(Lesson(examples, Recipe(flat=True, handed=handed), settings.training))
    earlier = next(iter(tiers_from_arrays(base.actions_2d).values()))
    known = {*earlier.base.classes, NO_GESTURE}
    news = [
        example for tier in _SUMMARY_TIERS for example in library.taught.get(tier, []) if example.action not in known
    ]
    background = [example for own in library.background.values() for example in own]
    lesson = extension_lesson(earlier.base, news, [], background, handed, settings, flat=True) if news else None
    return _Course(lesson, earlier)


def _with_new_postures(takes: Sequence[Take], base: Model | None) -> list[Take]:
    """A manifold that the model has was learned from more than a few added examples, and stays."""
    known = {NO_GESTURE, *(base.manifolds.get("actions", ()) if base else ())}
    return [replace(take, segments=[s for s in take.segments if s.action not in known]) for take in takes]


def _resemblances(cast: Cast, earlier: dict[str, Tier], settings: Settings) -> dict[str, Counter[str]]:
    found: dict[str, Counter[str]] = {}
    for tier in cast.examples.keys() & earlier.keys():
        for example in cast.in_tier(tier):
            if example.action not in earlier[tier].base.classes:
                found.setdefault(example.action, Counter()).update(answers(earlier[tier].base, example, settings))
    return found
