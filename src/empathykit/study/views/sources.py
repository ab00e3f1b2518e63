"""The sources that the design names, beside those that the study has."""

from empathykit.errors import EmpathyKitError
from empathykit.study.records import HUMAN
from empathykit.study.settings import DESIGN, Settings, match_name, require_name
from empathykit.study.store.contents import Contents


def given_sources(settings: Settings, contents: Contents) -> list[str]:
    """Those that are stored, and the human ones that are still to come."""
    declared = settings.design.sources
    known = contents.sources if contents.items else [HUMAN]
    awaited = [name for name in declared.human if not match_name(name, known)]
    return [source for source in (*known, *awaited) if not declared.is_retired(source)]


def sources_to_deal(contents: Contents) -> list[str]:
    """Sources that share the lists are fixed once people have begun to rate."""
    if contents.design.sources.vary == "within" and contents.dealt.is_rated:
        return [source for source in contents.dealt.sources if source not in contents.retired]
    return contents.sources


def require_sources(settings: Settings, contents: Contents) -> None:
    """A misspelt name would leave a source in the analysis, or count people as a model."""
    declared = settings.design.sources
    models = [*(model.name for model in settings.models), *settings.retired_models]
    known = dict.fromkeys([*contents.sources, *contents.retired, *models])
    for key, names in ("human", declared.human), ("retired", declared.retired):
        where = f"{settings.root / DESIGN}: `{key}` under [sources]"
        for name in names:
            problem = f"{where} has '{name}', which is not a source of this study."
            source = require_name(name, known, problem, "Correct it, or import its responses.")
            if key == "human" and ("generate", source) in contents.recipes:
                raise EmpathyKitError(
                    f"{where} has '{name}', whose responses a model generated. Take it out."
                )
