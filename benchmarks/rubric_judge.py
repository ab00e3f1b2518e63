"""Local judges rate Kumar et al.'s conversations, and are set beside their three experts.

    python benchmarks/rubric_judge.py KUMAR_FOLDER OUT_FOLDER [RUBRIC ...]

KUMAR_FOLDER is the authors' repository. RUBRIC is epitome (the default) or empathetic-dialogues.
Each becomes a study in OUT_FOLDER, and goes through `items`, `import` and `judge`; a rerun does
only what is missing. The first table is that of docs/rubrics.md.
"""

import sys
import time
from itertools import combinations
from pathlib import Path

import pandas as pd
import tomlkit

import empathykit
from empathykit.replication import kumar_data
from empathykit.report.agreement import agreement
from empathykit.stats.agreement import Resampling, spearman

BASE, LARGE = "google/flan-t5-base", "google/flan-t5-large"
# A judge's name, its model, and whether it gets the framework and the examples.
JUDGES = [
    ("base", BASE, True, True),
    ("base-no-examples", BASE, True, False),
    ("base-no-framework", BASE, False, True),
    ("base-neither", BASE, False, False),
    ("large", LARGE, True, True),
]
SHORTEST = 12  # conversations to choose the examples from, since flan-t5 takes 512 tokens


def conversations(kumar, rubric):
    """Their text is in the file of each LLM's ratings."""
    folder, key = next((f, k) for f, (name, k) in kumar_data.FRAMEWORKS.items() if name == rubric)
    table = pd.read_csv(kumar / "annotations" / folder / "gemini_ratings.csv", dtype=str)
    texts = table["full_conversation"].str.replace("_comma_", ", ")
    return pd.DataFrame({"id": table[key], "conversation": texts})


def examples(talks, experts):
    """Of the shortest conversations, the three whose experts' medians take the most values."""
    medians = experts.pivot_table("rating", "item", "dimension", aggfunc="median").astype(int)
    length = talks.set_index("id")["conversation"].str.len().sort_values(kind="stable")
    chosen = min(
        combinations(length.index[:SHORTEST], 3),
        key=lambda own: (-medians.loc[list(own)].nunique().sum(), length[list(own)].sum()),
    )
    return [{"item": item, "ratings": medians.loc[item].to_dict()} for item in chosen]


def study_of(folder, rubric, talks, experts):
    study = empathykit.Study.init(folder)
    judges = [
        {"name": name, "model": model, "local": True, "batch_size": 4, "framework": framework}
        | ({"examples": "experts"} if has_examples else {})
        for name, model, framework, has_examples in JUDGES
    ]
    for name, settings in {
        "study/design.toml": {"title": f"Kumar et al., {rubric}", "scale": {"rubric": rubric}},
        "prompts/examples/experts.toml": {"examples": examples(talks, experts)},
        "evaluation/judges.toml": {"judges": judges},
    }.items():
        (folder / name).write_text(tomlkit.dumps(settings), "utf-8")
    talks.to_csv(folder / "data/conversations.csv", index=False)
    study.items(folder / "data/conversations.csv")
    columns = ["rater", "item", "dimension", "rating"]
    experts[columns].to_csv(folder / "data/experts.csv", index=False)
    study.import_ratings(folder / "data/experts.csv")
    return study


def compare(study, rubric, published):
    """On the conversations that every local judge rated, which leaves out the examples."""
    names = [name for name, *_ in JUDGES]
    local = study.table("ratings").query("rater in @names").assign(group="judges")
    given = local.groupby("item").size()
    shared = given.index[given == len(names) * local["dimension"].nunique()]
    frame = pd.concat([published, local])[["rater", "group", "item", "dimension", "rating"]]
    frame = frame[frame["item"].isin(shared)]
    found = agreement(frame, scale=rubric)
    rows = {"experts": cells(found["raters"].drop_duplicates("dimension"), "ceiling")}
    for rater in ("gemini", "crowd", *names):
        rows[rater] = cells(found["raters"].query("rater == @rater"), "kappa_single")
    print(f"\n{rubric}, {len(shared)} conversations: weighted kappa with one expert")
    print(pd.DataFrame(rows).T.to_string())
    print(found["verdicts"].pivot_table("verdict", "judge", "dimension", "first").to_string())
    medians = frame.query("group == 'experts'").groupby(["dimension", "item"])["rating"].median()
    scores = local.join(medians.rename("experts"), on=["dimension", "item"], how="inner")
    print("\nRank correlation of the expected score with the experts' median")
    print(scores.groupby(["rater", "dimension"]).apply(ranked).unstack().loc[names].to_string())


def ranked(scores):
    """The judge's probabilities can vary where its label does not."""
    found = spearman(scores["expected"], scores["experts"], resampling=Resampling())
    return with_interval(found.value, found.low, found.high)


def cells(rows, key):
    ends = rows.set_index("dimension")[[key, f"{key}_low", f"{key}_high"]]
    return {dimension: with_interval(*own) for dimension, own in ends.iterrows()}


def with_interval(value, low, high):
    """A judge that never varies has no interval."""
    return f"{value:z.2f}" + ("" if pd.isna(low) else f" ({low:z.2f} to {high:z.2f})")


def main(kumar, out, rubrics):
    everyone = kumar_data.read(kumar).panel.frame
    for rubric in rubrics:
        talks = conversations(kumar, rubric)
        published = everyone[everyone["item"].isin(talks["id"])]
        study = study_of(out / rubric, rubric, talks, published.query("group == 'experts'"))
        for name, *_ in JUDGES:
            start = time.process_time()
            (run,) = study.judge(name)
            print(f"{run}\n  {time.process_time() - start:.0f} CPU seconds", flush=True)
        compare(study, rubric, published)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:] or ["epitome"])
