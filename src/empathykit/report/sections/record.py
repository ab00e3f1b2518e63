"""Every model's diagnostics and coefficients, and where the numbers came from."""

from dataclasses import dataclass, field

from empathykit.analysis.models import Coefficient
from empathykit.io.results import INLINE, OPTIONAL
from empathykit.render.columns import figure, text
from empathykit.render.document import Blocks, Column, Folded, Heading, Table, Text
from empathykit.render.words import counted, joined, number
from empathykit.report.evaluators import evaluators
from empathykit.report.provenance import CalledModel, PublishedFigure
from empathykit.report.published import MATCH_RULE, how_many_match, published_columns
from empathykit.report.results import AnyResults, Finding, Results

# Those that refit.R can refit. The others' coefficients are in results.json.
_LISTED = ("main", "linear", "interaction")


@dataclass(frozen=True)
class _OfModel:
    judge: str | None
    model: str
    formula: str
    converged: bool

    @property
    def name(self) -> str:
        return f"{self.judge or 'Raters'}: {self.model.replace('_', ' ')}"


@dataclass(frozen=True)
class _Fitted(_OfModel):
    family: str
    n: int
    log_likelihood: float | None
    notes: str


@dataclass(frozen=True)
class _Estimated(_OfModel):
    """refit.R reads these rows."""

    baseline: str
    coefficient: Coefficient = field(metadata=INLINE)
    method: str | None = field(metadata=OPTIONAL)


@dataclass(frozen=True)
class _Origin:
    name: str
    role: str
    model: str


_MODEL: Column[_OfModel] = text("Model", lambda row: row.name)


def findings(results: Results) -> list[Finding]:
    if not (results.study and (rows := results.study.published)):
        return []
    return [Finding(how_many_match(rows))]


def section(results: Results) -> Blocks:
    if results.study and results.study.published:
        yield from _published(results.study.published)
    models, coefficients = [], []
    for evaluator in evaluators(results):
        found = evaluator.found
        for name, model in found.models.items():
            diagnostics = found.diagnostics[name]
            about = evaluator.judge, name, model.formula, diagnostics.converged
            remarks = " ".join(diagnostics.notes)
            models.append(_Fitted(*about, model.family, model.n, model.log_likelihood, remarks))
            compared = found.interaction if name == "interaction" else found
            if name in _LISTED and compared:
                coefficients += [
                    _Estimated(*about, compared.baseline, c, model.method)
                    for c in model.coefficients
                ]
    if models:
        yield from _diagnostics(models, coefficients)
    yield from provenance(results)


def provenance(results: AnyResults) -> Blocks:
    yield Heading("Provenance", "provenance")
    if results.study:
        yield from (Text(credit, "small") for credit in results.study.credits)
    yield Folded("Models, seeds, versions and files", list(_provenance(results)))


def _published(rows: list[PublishedFigure]) -> Blocks:
    yield Heading("Published figures", "published")
    shown: list[Column[PublishedFigure]] = published_columns(
        lambda row: str(row.published), lambda row: number(row.recomputed)
    )
    notes = " ".join(dict.fromkeys(row.note for row in rows))
    caption = (
        f"{notes} {MATCH_RULE} These use the published ratings alone, whatever has been added to "
        "the study since."
    )
    table = Table("published", caption, shown, rows)
    yield Folded(f"The {len(rows)} figures, as published and as recomputed", [table])


def _diagnostics(models: list[_Fitted], coefficients: list[_Estimated]) -> Blocks:
    yield Heading("Diagnostics", "diagnostics")
    failed = [model.name for model in models if not model.converged]
    yield Text(
        f"Of {counted(len(models), 'model')} fitted, {len(models) - len(failed)} converged."
        + (f" Nothing is concluded from the others: {'; '.join(failed)}." if failed else "")
    )
    shown: list[Column[_Fitted]] = [
        _MODEL,
        text("Formula and notes", lambda row: f"{row.formula}\n{row.notes}".strip()),
        figure("Ratings", lambda row: row.n, 0),
        figure("Log-likelihood", lambda row: row.log_likelihood, 1),
    ]
    yield Table("models", "Each model's formula, fit and notes", shown, models, folded=True)
    if coefficients:
        estimates: list[Column[_Estimated]] = [
            _MODEL,
            text("Term", lambda row: row.coefficient.term),
            figure("Estimate", lambda row: row.coefficient.estimate, 3, signed=True),
            figure("SE", lambda row: row.coefficient.std_error, 3),
        ]
        caption = "The coefficients of the main, linear and interaction models"
        yield Table("coefficients", caption, estimates, coefficients, folded=True)


def _provenance(results: AnyResults) -> Blocks:
    if study := results.study:
        rows = [_Origin(name, "source", _model(s.called)) for name, s in study.sources.items()]
        rows += [_Origin(j, "judge", _model(study.judge_models.get(j))) for j in results.judges]
        shown: list[Column[_Origin]] = [
            text("Name", lambda row: row.name),
            text("Role", lambda row: row.role),
            text("Model", lambda row: row.model),
        ]
        yield Table("provenance", "The models, as asked for and as they answered.", shown, rows)
    about = results.provenance
    seeds = [f"{seed} for the {use}" for use, seed in (study.seeds if study else {}).items()]
    but, table = "", "comparisons.csv has every choice"
    if isinstance(results, Results):
        but = ", but for the seeded bootstrap of agreement" if results.agreement else ""
        table = "refit.R refits the main models on ratings.csv in R"
    yield Text(
        f"The analysis draws no random numbers{but}. "
        + (f"Seeds: {joined(seeds)}. " if seeds else "")
        + f"The analysed {results.noun}s have the SHA-256 checksum {about.ratings_sha256}. "
        f"Made with {joined(f'{name} {version}' for name, version in about.versions.items())}. "
        "Beside this report, results.json has every number unrounded, tables/ and figures/ have "
        f"each table and figure, and {table}.",
        "small",
    )


def _model(about: CalledModel | None) -> str:
    if about is None:
        return "Came with the data"
    settings = "".join(f", {key} {value}" for key, value in about.settings.items())
    answered = f"; answered as {joined(names)}" if (names := about.returned_models) else ""
    return f"{about.model}, template {about.template}{settings}{answered}"
