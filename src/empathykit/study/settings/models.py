"""The models and judges that a study lists, and the profiles of their providers."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Self, TypeVar

from pydantic import Field, model_validator

from empathykit.errors import EmpathyKitError, suggest
from empathykit.llm.providers import Profile
from empathykit.llm.spec import ModelSpec
from empathykit.study.settings.section import Section, refuse_repeats
from empathykit.study.settings.toml import read_settings

PROVIDERS = "generation/providers.toml"

Spec = TypeVar("Spec", bound=ModelSpec)


class JudgeSpec(ModelSpec):
    repeats: int = Field(default=1, ge=1, le=25)
    order_check: int = Field(default=0, ge=0)  # responses to rate again, with the labels reversed
    reasons: bool = False
    conditions: bool = False  # rate each response under each of the design's conditions
    framework: bool = True  # the rubric's description and guidance, or the instructions
    examples: str | None = None  # a file in prompts/examples/
    shots: int = Field(default=3, ge=1, le=50)

    @model_validator(mode="after")
    def _within_reach(self) -> Self:
        if self.local and (self.repeats > 1 or self.reasons):
            raise ValueError(
                "a local judge is read from its probabilities, so it writes no reasons and its "
                "repeats would all be the same; remove that setting, or serve it from an endpoint"
            )
        return self


class Models(Section):
    models: list[ModelSpec] = []

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        refuse_repeats((spec.name for spec in self.models), "Give each model its own name")
        return self


class Judges(Section):
    judges: list[JudgeSpec] = []

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        refuse_repeats((spec.name for spec in self.judges), "Give each judge its own name")
        return self


class Providers(Section):
    providers: list[Profile] = []

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        refuse_repeats((p.name for p in self.providers), "Give each provider its own name")
        return self


def read_models(path: Path) -> list[ModelSpec]:
    return with_profiles(path.parents[1], read_settings(path, Models).models, f"{path}: ")


def read_judges(path: Path) -> list[JudgeSpec]:
    return with_profiles(path.parents[1], read_settings(path, Judges).judges, f"{path}: ")


def with_profiles(root: Path, specs: Sequence[Spec], where: str = "") -> list[Spec]:
    """Each model with the profile that it names, or else the one whose address it has."""
    if all(spec.local for spec in specs):
        return list(specs)
    path, kits = root / PROVIDERS, _kits_profiles()
    listed = read_settings(path, Providers).providers if path.exists() else kits
    profiles = [profile.completed_from(kits) for profile in listed]
    names = {profile.name.lower() for profile in profiles}
    known = profiles + [profile for profile in kits if profile.name.lower() not in names]
    served = [_served(spec, profiles, path, f"{where}{spec.name}") for spec in specs]
    return [
        spec if spec.local else spec.with_profile(spec.profile.pooled_with(known))
        for spec in served
    ]


@cache
def _kits_profiles() -> Sequence[Profile]:
    from empathykit.study.settings.layout import reference  # which imports the settings

    return read_settings(reference() / PROVIDERS, Providers).providers


def _served(spec: Spec, profiles: Sequence[Profile], path: Path, who: str) -> Spec:
    # A port on this machine does not say which program is behind it.
    owners = [p for p in profiles for url in spec.urls if p.api_key_env and p.owns(url)]
    profile = owners[0] if owners else None
    if spec.provider:
        profile = next((p for p in profiles if p.name.lower() == spec.provider.lower()), None)
        if profile is None:
            hint = suggest(spec.provider, (p.name for p in profiles))
            raise EmpathyKitError(f"{who} names a provider that is not in {path}. {hint}")
        if not (spec.urls or profile.base_url):
            raise EmpathyKitError(
                f"{who} needs a base_url, since {profile.name} has no single address. "
                f"{path} shows its form."
            )
    served = spec.served_by(profile) if profile else spec
    if profile and profile.headers_env and not all(map(profile.owns, served.urls)):
        raise EmpathyKitError(
            f"{who} would send the secret headers of {profile.name} to an address that is not "
            f"that provider's. If it is, make it the base_url of the profile in {path}."
        )
    key_owners = [p for p in profiles if p.api_key_env and p.api_key_env == served.api_key_env]
    for url in served.urls if key_owners else ():
        other = next((p for p in profiles if p.api_key_env and p.owns(url)), None)
        if other and not any(owner.owns(url) for owner in key_owners):
            raise EmpathyKitError(
                f"{who} would send {served.api_key_env}, the key for {key_owners[0].name}, to "
                f"{other.name}. Set its api_key_env to {other.api_key_env}, or leave that out."
            )
    return served
