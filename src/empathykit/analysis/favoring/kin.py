"""Which judges and sources are related."""

from collections.abc import Iterable

from empathykit.study.settings.plan import Plan


class Kin:
    """Who is related to whom, by a resolved plan."""

    def __init__(self, plan: Plan) -> None:
        self._own, self._families = plan.own_models, plan.families

    def of(self, judge: str) -> set[str]:
        """The judge, its own models and their families, in lower case."""
        core = {name.casefold() for name in (judge, *self._own[judge])}
        families = [{name.casefold() for name in names} for names in self._families.values()]
        return core.union(*(family for family in families if family & core))

    def unrelated(self, judges: Iterable[str], to: set[str]) -> list[str]:
        """Those of the judges that have no relative among these lower-case names."""
        return [judge for judge in judges if not self.of(judge) & to]

    def targets(self, judge: str, sources: list[str]) -> dict[str, list[str]]:
        """The sources that are the judge's model, and those that are the rest of its family."""
        models = [source for source in sources if source in self._own[judge]]
        related = self.of(judge) - {judge.casefold()}
        family = [s for s in sources if s.casefold() in related and s not in models]
        targets = {"model": models, "family": family}
        return {name: found for name, found in targets.items() if found}
