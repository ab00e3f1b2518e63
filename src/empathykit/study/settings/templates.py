"""Prompt templates: a system and a user message, in Jinja syntax."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from empathykit.errors import EmpathyKitError, suggest
from empathykit.llm.base import Prompt
from empathykit.study.settings.section import Section, Text
from empathykit.study.settings.toml import read_settings


class _Messages(Section):
    system: str | None = None
    user: Text


def _quoted(text: str) -> str:
    return json.dumps(" ".join(text.split()), ensure_ascii=False)


@dataclass(frozen=True)
class Template:
    path: Path
    system: str | None
    user: str

    @classmethod
    def load(cls, folder: Path, name: str, named_in: str) -> Self:
        path = folder / f"{name.removesuffix('.toml')}.toml"
        if not path.is_file():
            known = sorted(file.stem for file in folder.glob("*.toml"))
            raise EmpathyKitError(
                f"{named_in}: there is no template '{name}' in {folder}. {suggest(name, known)}"
            )
        messages = read_settings(path, _Messages)
        return cls(path, (messages.system or "").strip() or None, messages.user)

    def uses(self, variable: str) -> bool:
        return bool(re.search(rf"\{{[{{%][^}}]*\b{variable}\b", f"{self.system} {self.user}"))

    def compile(self, variables: Collection[str]) -> Callable[[Mapping[str, object]], Prompt]:
        """A function from values to a prompt. Values are inserted once and never interpreted."""
        import jinja2
        import jinja2.meta
        import jinja2.sandbox

        jinja = jinja2.sandbox.SandboxedEnvironment(undefined=jinja2.StrictUndefined)
        jinja.filters["quoted"] = _quoted

        def compiled(key: str, source: str) -> jinja2.Template:
            try:
                for name in jinja2.meta.find_undeclared_variables(jinja.parse(source)):
                    if name not in variables:
                        raise EmpathyKitError(
                            f"{self.path}: '{key}' uses the unknown variable '{name}'. "
                            + suggest(name, variables)
                        )
                return jinja.from_string(source)
            except jinja2.TemplateSyntaxError as error:
                raise EmpathyKitError(
                    f"{self.path}: line {error.lineno} of '{key}' is not valid Jinja "
                    f"({error.message}). Write variables as {{{{ name }}}}."
                ) from None

        system, user = compiled("system", self.system or ""), compiled("user", self.user)

        def render(values: Mapping[str, object]) -> Prompt:
            try:
                return Prompt(system.render(values).strip() or None, user.render(values).strip())
            except (jinja2.TemplateError, TypeError, AttributeError) as error:
                raise EmpathyKitError(
                    f"{self.path} cannot be filled in ({error}). Correct the template."
                ) from None

        return render
