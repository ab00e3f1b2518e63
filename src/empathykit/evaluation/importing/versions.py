"""Which version of a source the raters saw, where it was generated more than once."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from empathykit.errors import EmpathyKitError, suggest
from empathykit.study.records import Pair, Response
from empathykit.study.store.contents import Contents

Key = tuple[str, ...]  # an item and a source or, for a choice, the two sources as shown
_Reply = tuple[str, str]  # item and source


def replies_in(key: Key) -> list[_Reply]:
    return [(key[0], source) for source in key[1:]]


def shown_for(
    keys: Iterable[Key], responses: Mapping[_Reply, Response]
) -> dict[Key, Response | Pair]:
    """The response or the pair of each key that the study has."""
    shown: dict[Key, Response | Pair] = {}
    for key in keys:
        found = [responses[reply] for reply in replies_in(key) if reply in responses]
        if len(found) == len(key) - 1:
            shown[key] = Pair(*found) if len(found) > 1 else found[0]
    return shown


def responses_seen(
    contents: Contents, rated: Iterable[_Reply], named: Collection[str]
) -> dict[_Reply, Response]:
    """The responses that ratings of these items and sources belong to. It never guesses."""
    versions: dict[str, dict[str | None, dict[_Reply, Response]]] = defaultdict(dict)
    for response in contents.every_response:
        if not response.failure:
            made = versions[response.source].setdefault(response.recipe, {})
            made[response.item, response.source] = response
    known = [version for made in versions.values() for version in made if version]
    for version in named:
        if version not in known:
            raise EmpathyKitError(f"No source has a version {version}. {suggest(version, known)}")

    wanted = defaultdict(set)
    for key in rated:
        wanted[key[1]].add(key)
    seen: dict[_Reply, Response] = {}
    for source, keys in wanted.items():
        seen |= versions[source][_version(contents, source, versions[source], keys, named)]
    return seen


def _version(
    contents: Contents,
    source: str,
    versions: dict[str | None, dict[_Reply, Response]],
    keys: set[_Reply],
    named: Collection[str],
) -> str | None:
    recipe = contents.recipes.get(("generate", source))
    if recipe is None:
        return None
    chosen = next((version for version in versions if version in named), None)
    if recipe.id in contents.rated_by_people:
        if chosen not in (None, recipe.id):
            raise EmpathyKitError(
                f"People have rated version {recipe.id} of '{source}', and a source cannot mix "
                "versions. Import these ratings into a copy of the study from before those."
            )
        return recipe.id
    if chosen:
        return chosen
    # A trial on a few prompts is no candidate: it lacks some of the responses that were rated.
    candidates = [version for version, made in versions.items() if keys <= made.keys()]
    if len({tuple(versions[version][key].text for key in keys) for version in candidates}) > 1:
        recipes = {r.id: r for r in reversed(contents.recipe_log) if r.id in candidates}
        listed = "".join(
            f"\n  {r.id}  first run {r.created}, {r.model}, template {r.template}, {r.settings}"
            for r in recipes.values()
        )
        raise EmpathyKitError(
            f"'{source}' was generated more than once, and nothing says which responses the "
            "raters saw. Add --source-version with the `version` in the "
            f"table that you exported for them:{listed}"
        )
    return recipe.id if recipe.id in candidates or not candidates else candidates[0]
