"""Which local model and template follow people best, on Welivita and Pu's crowd ratings.

    python benchmarks/local_judges.py STUDY

STUDY is a folder from `empathykit replicate welivita-pu`. The dialogues are split in two at
random. Every pairing rates responses from one half, and each model's best template then rates
the other half, which had no part in the choice. Ratings are kept in STUDY, so a rerun resumes.

Each dialogue gives one response, the sources taking turns, so the sample is as independent as
this study allows. The choice is by Spearman's correlation of the label, which is what reports use.
"""

import argparse
import json
import time
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy import stats

from empathykit.evaluation.judges.judge import judge_job
from empathykit.evaluation.judges.prompt import JudgePrompts
from empathykit.llm.local.model import LocalModel
from empathykit.study.records import digest
from empathykit.study.settings import Settings
from empathykit.study.settings.models import JudgeSpec
from empathykit.study.store import Store

MODELS = ["google/flan-t5-base", "HuggingFaceTB/SmolLM2-1.7B-Instruct"]
TEMPLATES = ["short", "context", "rating"]


def halves(contents):
    people = {(r.item, r.source): r.rating for r in contents.ratings if r.rater_kind == "human"}
    items = np.random.default_rng(0).permutation(sorted(contents.items))
    keys = [(item, contents.sources[at % len(contents.sources)]) for at, item in enumerate(items)]
    rows = [(*key, contents.responses[key].text, people[key]) for key in keys]
    table = pd.DataFrame(rows, columns=["item", "source", "text", "crowd"])
    return table[: len(table) // 2], table[len(table) // 2 :]


@lru_cache(maxsize=1)
def loaded(name, precision):
    return LocalModel(JudgeSpec(name=name, local=True), precision)


def rated(settings, contents, name, precision, template, sample):
    """The sample with the judge's ratings, and the CPU seconds that each took."""
    spec = JudgeSpec(name=name, local=True, template=template)
    writer = JudgePrompts(judge_job(settings, spec), contents)
    prompts = [writer.prompt(contents.responses[r.item, r.source]) for r in sample.itertuples()]
    kept = settings.root / "local-judges" / f"{digest(name, [p.messages for p in prompts])}.json"
    if not kept.exists():
        model, replies, start = loaded(name, precision), [], time.process_time()
        model.choose(prompts, settings.design.scale.labels, replies.extend)
        seconds = (time.process_time() - start) / len(prompts)
        rows = [(r.choice, r.probabilities, r.label_mass) for _, r in sorted(replies)]
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps([seconds, rows]))
    seconds, rows = json.loads(kept.read_text())
    table = sample.assign(
        label=[np.nan if choice is None else choice + 1 for choice, _, _ in rows],
        expected=[np.dot(shares, [1, 2, 3]) if shares else np.nan for _, shares, _ in rows],
        mass=[mass for _, _, mass in rows],
    )
    return table.dropna(), seconds


def rho(judge, crowd):
    return stats.spearmanr(judge, crowd).statistic if len(set(judge)) > 1 else 0.0


def with_interval(judge, crowd):
    judge, crowd = np.asarray(judge), np.asarray(crowd)
    draws = np.random.default_rng(0).integers(len(crowd), size=(2000, len(crowd)))
    low, high = np.quantile([rho(judge[at], crowd[at]) for at in draws], [0.025, 0.975])
    return f"{rho(judge, crowd):.2f} ({low:.2f} to {high:.2f})"


def show(name, template, table, seconds):
    shares = "/".join(f"{(table.label == label).mean():.0%}" for label in (1, 2, 3))
    cells = [name, template, len(table), shares, f"{table.mass.median():.2f}"]
    cells += [with_interval(table[column], table.crowd) for column in ("label", "expected")]
    cells += [f"{(table.label == table.crowd).mean():.0%}", f"{seconds:.2f}"]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--choose", type=int, default=200, help="dialogues of the first half")
    parser.add_argument("--report", type=int, default=400, help="dialogues of the second half")
    parser.add_argument(
        "--bfloat16",
        action="store_true",
        help="for the large model: twice as fast on a processor with AVX-512 BF16",
    )
    options = parser.parse_args()
    settings, contents = Settings.load(options.study), Store(options.study).load()
    first, second = halves(contents)
    first, second = first[: options.choose], second[: options.report]

    print("| Model | Template | n | Labels | Mass | Label rho | Expected rho | Same | CPU s |")
    for name in MODELS:
        loaded.cache_clear()
        is_halved = options.bfloat16 and name == MODELS[-1]
        scores, precision = {}, torch.bfloat16 if is_halved else torch.float32
        for template in TEMPLATES:
            table, seconds = rated(settings, contents, name, precision, template, first)
            scores[template] = rho(table.label, table.crowd)
            show(name, template, table, seconds)
        best = max(scores, key=scores.get)
        show(name, f"{best}, held out", *rated(settings, contents, name, precision, best, second))
    words = second.text.str.split().str.len()
    print(f"Held out, the number of words alone: rho {with_interval(words, second.crowd)}")
    print(f"Held out, always the top label: the same {(second.crowd == 3).mean():.0%}")


if __name__ == "__main__":
    main()
