"""One dimension's coefficients: inside each group, against the reference, and for each pair."""

from collections.abc import Iterator
from itertools import combinations
from math import ceil, floor

import numpy as np

from empathykit.analysis.agreement.ceiling import Ceiling
from empathykit.analysis.agreement.panel import CROWD, EXPERTS, GROUPS, JUDGES, Sheet
from empathykit.analysis.agreement.results import (
    Group,
    LabelShare,
    Measures,
    Pair,
    Rater,
    Threshold,
    measure,
)
from empathykit.stats.agreement import (
    Resampling,
    cohen_kappa,
    gwet,
    krippendorff_alpha,
    share_agreeing,
    spearman,
)
from empathykit.stats.agreement.intraclass import intraclass
from empathykit.stats.agreement.panels import share_of_pairs
from empathykit.stats.agreement.resampling import mean
from empathykit.stats.arrays import Floats

SUMMARIES = {EXPERTS: "the experts' median", CROWD: "the crowd's mean"}
_NEARLY_CROSSED = 0.8


def inside(sheet: Sheet, group: str, ceiling: Ceiling) -> Group:
    slots, points, how = sheet.slots(group), sheet.points, sheet.resampling
    rounded, names = np.round(slots), sheet.members[group]
    shared = int(((~np.isnan(slots)).sum(axis=1) > 1).sum())
    table, crossed = slots, False
    if ceiling.is_panel:
        table = np.column_stack([sheet.named[name] for name in names])
        crossed = bool((~np.isnan(table)).all(axis=1).sum() >= _NEARLY_CROSSED * shared)
    iccs = intraclass(table, crossed)
    return Group(
        sheet.dimension.name,
        group,
        raters=len(names),
        n=shared,
        pooled=not ceiling.is_panel,
        icc_form="A" if crossed else "1",
        kappa=measure(ceiling.kappa),
        alpha=measure(krippendorff_alpha(slots, "ordinal", resampling=how)),
        alpha_interval=measure(krippendorff_alpha(slots, "interval", resampling=how)),
        alpha_nominal=sheet.counting(
            lambda: krippendorff_alpha(rounded, "nominal", resampling=how)
        ),
        icc=measure(iccs["A,1" if crossed else "1,1"]),
        icc_mean=measure(iccs["A,k" if crossed else "1,k"]),
        ac1=sheet.counting(lambda: gwet(rounded, "none", points, how)),
        ac2=sheet.counting(lambda: gwet(rounded, "quadratic", points, how)),
        exact=sheet.counting(lambda: share_of_pairs(rounded, 0, how)),
        within_one=sheet.counting(lambda: share_of_pairs(rounded, 1, how)),
    )


def against(sheet: Sheet, people: str, ceiling: Ceiling) -> Iterator[tuple[Rater, list[Threshold]]]:
    """Each judge, and a crowd beside experts, against the reference group `people`."""
    compared = [(judge, JUDGES, sheet.named[judge]) for judge in sheet.members[JUDGES]]
    if people == EXPERTS and sheet.members[CROWD]:
        compared.append((CROWD, CROWD, sheet.summary(CROWD)))
    reference = sheet.summary(people)
    for rater, group, ratings in compared:
        about = sheet.dimension.name, rater, group, people
        row = Rater(
            *about,
            _measures(sheet, ratings, reference, sheet.resampling),
            kappa_single=measure(ceiling.with_one(ratings)),
            ceiling=measure(ceiling.beside(ratings)),
            difference=measure(ceiling.difference(ratings)),
            inflation=measure(mean(ratings - reference, sheet.resampling)),
        )
        both = np.round(np.column_stack([ratings, reference])[~np.isnan(ratings + reference)])
        points = sheet.points[1:] if len(both) else ()
        yield row, [_threshold(about, both, point) for point in points]


def _threshold(about: tuple[str, str, str, str], both: Floats, point: int) -> Threshold:
    """F1 when ratings from this point up count as positive, beside that of always saying yes."""
    said, truth = (both >= point).T
    share, positives = truth.mean(), said.sum() + truth.sum()
    return Threshold(
        *about,
        threshold=point,
        positives=truth.sum(),
        positive_share=share,
        f1=2 * (said & truth).sum() / positives if positives else None,
        f1_note="" if positives else "undefined: nobody rated this high",
        f1_always_positive=2 * share / (1 + share),
    )


def pairs(sheet: Sheet) -> Iterator[Pair]:
    """Every two named raters who share responses, and each with another group's summary."""
    entries = [(n, g, sheet.named[n]) for g in GROUPS for n in sheet.members[g] if n in sheet.named]
    named = len(entries)
    entries += [(n, g, sheet.summary(g)) for g, n in SUMMARIES.items() if len(sheet.members[g]) > 1]
    for (_, (first, group, a)), (at, (second, other, b)) in combinations(enumerate(entries), 2):
        if (at < named or group != other) and np.isfinite(a + b).sum() > 1:
            yield Pair(sheet.dimension.name, first, second, _measures(sheet, a, b, None))


def _measures(sheet: Sheet, first: Floats, second: Floats, how: Resampling | None) -> Measures:
    """Kappa always has an interval. What counts categories takes a mean's nearest point."""
    rounded = np.round(np.column_stack([first, second]))
    rounded[np.isnan(first + second)] = np.nan
    kappa = cohen_kappa(first, second, "quadratic", resampling=sheet.resampling)
    return Measures(
        kappa.n,
        kappa=measure(kappa),
        spearman=measure(spearman(first, second, resampling=how)),
        ac1=sheet.counting(lambda: gwet(rounded, "none", sheet.points, how)),
        ac2=sheet.counting(lambda: gwet(rounded, "quadratic", sheet.points, how)),
        exact=sheet.counting(lambda: share_agreeing(rounded[:, 0], rounded[:, 1], resampling=how)),
        within_one=sheet.counting(lambda: share_agreeing(first, second, 1, resampling=how)),
    )


def label_shares(sheet: Sheet) -> Iterator[LabelShare]:
    """How each group of people, and each judge, used the scale."""
    scale, points = sheet.dimension, sheet.points
    if scale.slider:
        points = range(floor(scale.bounds[0]), ceil(scale.bounds[1]) + 1)
    # A long slider is shown by its tenths.
    step = 1 if sheet.points else ceil((len(points) - 1) / 10)
    labels = map(str, points) if scale.slider else scale.labels
    shown = list(zip(points, labels, strict=True))[::step]
    used = [(g, sheet.rows(g)["rating"].to_numpy()) for g in SUMMARIES if sheet.members[g]]
    used += [(judge, sheet.named[judge]) for judge in sheet.members[JUDGES]]
    for name, ratings in used:
        given = ratings[~np.isnan(ratings)]
        nearest = given.round() if step == 1 else _nearest(given, points[::step])
        for point, label in shown:
            share = (nearest == point).mean()
            yield LabelShare(scale.name, name, len(given), given.mean(), point, label, share)


def _nearest(ratings: Floats, points: range) -> Floats:
    steps = ((ratings - points.start) / points.step).round().clip(0, len(points) - 1)
    return np.asarray(points.start + points.step * steps)
