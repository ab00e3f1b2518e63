"""Every model's diagnostics and coefficients, and where the numbers came from."""

from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Column, Findings, Heading, Table, Text
from empathykit.render.keyed_columns import figure
from empathykit.render.words import counted, joined
from empathykit.report.evaluators import evaluators

# Those that refit.R can refit. The others' coefficients are in results.json.
_LISTED = ("main", "linear", "interaction")


def section(results: Findings) -> Blocks:
    models, coefficients = [], []
    for evaluator in evaluators(results):
        own = evaluator.findings
        for name, model in own["models"].items():
            diagnostics = own["diagnostics"][name]
            about = {"judge": evaluator.judge, "model": name, "formula": model["formula"]}
            about["converged"] = diagnostics["converged"]
            fit = {key: model[key] for key in ("family", "n", "log_likelihood")}
            models.append(about | fit | {"notes": " ".join(diagnostics["notes"])})
            if name in _LISTED and (compared := own[name] if name == "interaction" else own):
                about["baseline"] = compared["baseline"]
                coefficients += [about | row for row in model["coefficients"]]
    if models:
        yield from _diagnostics(models, coefficients)
    yield from _provenance(results)


def _diagnostics(models: list[Findings], coefficients: list[Findings]) -> Blocks:
    yield Heading("Diagnostics", "diagnostics")
    failed = [_name(model) for model in models if not model["converged"]]
    yield Text(
        f"Of {counted(len(models), 'model')} fitted, {len(models) - len(failed)} converged."
        + (f" Nothing is concluded from the others: {'; '.join(failed)}." if failed else "")
    )
    name = Column("Model", _name, is_text=True)
    shown = [
        name,
        Column("Formula and notes", lambda row: f"{row['formula']}\n{row['notes']}".strip(), True),
        *(figure("Ratings", "n", 0), figure("Log-likelihood", "log_likelihood", 1)),
    ]
    yield Table("models", "Each model's formula, fit and notes", shown, models, folded=True)
    if coefficients:
        shown = [name, columns.text("Term"), figure("Estimate", "estimate", 3, signed=True)]
        shown.append(figure("SE", "std_error", 3))
        caption = "The coefficients of the main, linear and interaction models"
        yield Table("coefficients", caption, shown, coefficients, folded=True)


def _name(row: Findings) -> str:
    return f"{row['judge'] or 'Raters'}: {row['model'].replace('_', ' ')}"


def _provenance(results: Findings) -> Blocks:
    yield Heading("Provenance", "provenance")
    ran = {("Source", name): about for name, about in results.get("sources", {}).items()}
    for name in results["judges"]:
        ran["Judge", name] = results.get("judge_models", {}).get(name, {})
    rows = [
        {"name": name, "role": role.lower(), "model": _model(about)}
        for (role, name), about in ran.items()
        if "sources" in results
    ]
    if rows:
        shown = [columns.text("Name"), columns.text("Role"), columns.text("Model")]
        yield Table("provenance", "The models, as asked for and as they answered.", shown, rows)
    about = results["provenance"]
    seeds = [f"{seed} for the {use}" for use, seed in results.get("seeds", {}).items()]
    but = ", but for the seeded bootstrap of agreement" * bool(results["agreement"])
    yield Text(
        f"The analysis draws no random numbers{but}. "
        + (f"Seeds: {joined(seeds)}. " if seeds else "")
        + f"The analysed ratings have the SHA-256 checksum {about['ratings_sha256']}. Made with "
        f"{joined(f'{name} {version}' for name, version in about['versions'].items())}. Beside "
        "this report, results.json has every number unrounded, tables/ and figures/ have each "
        "table and figure, and refit.R refits the main models on ratings.csv in R.",
        "small",
    )


def _model(about: Findings) -> str:
    if "model" not in about:
        return "Came with the data"
    settings = "".join(f", {key} {value}" for key, value in about["settings"].items())
    answered = f"; answered as {joined(names)}" if (names := about["returned_models"]) else ""
    return f"{about['model']}, template {about['template']}{settings}{answered}"
