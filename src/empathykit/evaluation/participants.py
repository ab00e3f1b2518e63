"""The crowd at a glance: who counts, where the design was broken, and what is left to recruit."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from math import ceil
from statistics import fmean

from empathykit.errors import listing
from empathykit.evaluation import questionnaire
from empathykit.render.words import counted
from empathykit.study.views.exclusions import NO_CONSENT, People
from empathykit.study.views.flow import participant_flow
from empathykit.study.views.tables import gaps, unrated

_FEW_NAMES = 8


def after_import(
    people: People, ids: Mapping[str, str], raters: Collection[str], is_preview: bool
) -> list[str]:
    """What is worth knowing of the `raters` whom a file has just brought."""
    flow = participant_flow(people)
    lines = list(_findings(people, ids, set(raters), _FEW_NAMES))
    design = people.settings.design
    given, shown = f"{design.noun}s", "pairs" if design.pairs else "responses"
    if flow:
        lines.append(
            f"{'The study would have' if is_preview else 'In the study'}: "
            f"{flow[-1].ratings:,} {given} that count, by {flow[-1].participants:,} people; "
            f"{len(unrated(people)):,} {shown} unrated. See `empathykit participants`."
        )
    return lines


def overview(people: People, ids: Mapping[str, str]) -> str:
    people.contents.require_kind()
    flow = participant_flow(people)
    given = f"{people.settings.design.noun}s"
    width = max((len(step.step) for step in flow), default=0) + 2
    steps = [f"{'Participants':<{width + 2}}{'people':>8}{given:>11}"] if flow else []
    steps += [f"  {s.step:<{width}}{s.participants:>8,}{s.ratings:>11,}" for s in flow]
    sections = [
        steps or ["Nobody has rated yet. Run `empathykit serve` or `empathykit import FILE`."],
        list(_findings(people, ids, people.ratings.keys(), 50)),
        list(to_recruit(people)),
        list(_questionnaire(people)),
        list(_imports(people)),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _findings(
    people: People, ids: Mapping[str, str], raters: Collection[str], most: int
) -> Iterator[str]:
    def line(what: str, who: Iterable[str], more: str = "") -> list[str]:
        names = [ids.get(rater, rater) for rater in who if rater in raters]
        return [f"{what} ({len(names):,}): {listing(names, most)}.{more}"] if names else []

    by_reason = defaultdict(list)
    for rater, reason in people.left_out.items():
        if rater in people.ratings:
            by_reason[reason].append(rater)
    for reason, left_out in by_reason.items():
        more = " `empathykit withdraw ID` erases their data." if reason == NO_CONSENT else ""
        yield from line(f"Left out, {reason}", left_out, more)

    def counting(who: Iterable[str]) -> list[str]:
        return list(filter(people.counts, who))

    wanted = people.settings.design.crowd.responses_per_rater
    yield from line("Kept, but saw more than one source", counting(people.in_several_arms()))
    several = counting(people.in_several_arms("condition"))
    yield from line("Kept, but saw more than one condition", several)
    yield from line(f"Kept, but rated fewer than {wanted}", counting(people.incomplete()))
    same = (
        "always gave one answer"
        if people.settings.design.pairs
        else "gave every response one rating"
    )
    yield from line(f"Kept, but {same}", counting(people.straight_lining()))
    if people.on_prolific:
        missing = [r for r in people.counted if r not in people.on_prolific]
        yield from line("Kept, but not in Prolific's export", missing)
        spare = [ids[r] for r in people.on_prolific if r not in people.ratings and r in ids]
        for name in [ids[r] for r in missing if r in raters and len(ids.get(r, "")) >= 8][:most]:
            for whole in (s for s in spare if s.startswith(name.lower()) or s in name.lower()):
                yield f"  {name} may be {whole}, who is in Prolific's export with no ratings."


def to_recruit(people: People) -> Iterator[str]:
    design = people.settings.design
    each = design.crowd.responses_per_rater
    if design.pairs:
        if count := len(unrated(people)):
            yield "Still to recruit (`empathykit export unrated FILE` lists the pairs)"
            more = counted(ceil(count / each), "more rater")
            yield f"  {counted(count, 'pair')}, so at least {more}"
        elif people.ratings:
            yield "Every pair has a choice that counts."
        return
    groups = Counter(design.group(each.source, condition) for each, condition in gaps(people))
    if groups:
        yield "Still to recruit (`empathykit export unrated FILE` lists the responses)"
        for group, count in groups.items():
            more = counted(ceil(count / each), "more rater")
            yield f"  {group}: {counted(count, 'response')}, so {more}"
        if design.factors:
            yield "Counterbalanced lists can take more people: `empathykit assign` has the number."
    elif people.ratings:
        yield "Every response has a rating that counts."


def _questionnaire(people: People) -> Iterator[str]:
    known = people.contents.raters
    raters = [known[r] for r in people.counted if r in known]
    if scored := [rater for rater in raters if "teq" in rater.answers]:
        alpha = questionnaire.cronbach_alpha([rater.answers["teq"] for rater in scored])
        reliability = "{:.2f} (95% interval {:.2f} to {:.2f})".format(*alpha) if alpha else ""
        yield (
            f"Toronto Empathy Questionnaire: {len(scored):,} raters, mean "
            f"{fmean(rater.scores['teq'] for rater in scored):.1f} of 64, Cronbach's alpha "
            f"{reliability or 'undefined, since the totals do not vary'}."
        )


def _imports(people: People) -> Iterator[str]:
    if people.contents.imports:
        yield "Imports (`empathykit import FILE --undo` takes a file's name or the id)"
    for batch in people.contents.imports:
        counts = batch.details
        yield (
            f"  {batch.id}  {batch.created[:10]}  {batch.origin}: {counts['rows']:,} rows, "
            f"{counts.get('kept', counts['new']):,} kept, {counts['new']:,} new "
            + counts.get("unit", f"{people.settings.design.noun}s")
        )
        yield from (f"      {count:,} dropped: {why}" for why, count in counts["dropped"].items())
