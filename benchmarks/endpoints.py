"""The kit's rate of calls, with every record stored, against the bare openai SDK's.

    python benchmarks/endpoints.py

A mock provider in another process answers after 100 ms. The two clients take turns, with the same
prompts and concurrency. The kit's time is all of `Study.generate` or `Study.judge`: reading the
study, filling in templates, the trial call, and writing each record to disk.
"""

import argparse
import asyncio
import csv
import multiprocessing
import statistics
import sys
import tempfile
import time
from pathlib import Path

import openai

import empathykit
from empathykit.evaluation.judges.judge import judge_job
from empathykit.evaluation.judges.prompt import JudgePrompts
from empathykit.generation.generate import generation_job
from empathykit.runner.options import Options, choose_specs
from empathykit.study.settings import Settings
from empathykit.study.store import Store

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from faulty_provider import Provider, providing

CONCURRENCY = 64


def serve(pipe):
    with providing(Provider(lambda prompt: "Good", latency=0.1)) as url:
        pipe.send(url)
        pipe.recv()


async def bare(url, prompts):
    waiting = iter(prompts)

    async def worker(client):
        for messages in waiting:
            await client.chat.completions.create(model="m", messages=messages)

    async with openai.AsyncOpenAI(base_url=url, api_key="none") as client:
        await asyncio.gather(*(worker(client) for _ in range(CONCURRENCY)))


def study_in(folder, calls):
    study = empathykit.Study.init(folder)
    with (folder / "prompts.csv").open("w", newline="") as file:
        rows = ([f"{n}: something happened to me today. " * 4, "Oh."] for n in range(calls))
        csv.writer(file).writerows([["utterance", "reply"], *rows])
    study.items(folder / "prompts.csv", count=calls)
    return study


def rates(stage, url, calls):
    with tempfile.TemporaryDirectory() as folder:
        study = study_in(Path(folder), calls)
        settings = Settings.load(study.path)
        (spec,) = choose_specs(settings, stage, Options("m", url))
        contents = Store(study.path).load()
        if stage == "judge":
            judge = JudgePrompts(judge_job(settings, spec), contents)
            prompts = [judge.prompt(response).messages for response in contents.responses.values()]
        else:
            job = generation_job(settings, spec)
            prompts = [job.prompt(item).messages for item in contents.items.values()]
        start = time.perf_counter()
        asyncio.run(bare(url, prompts))
        middle = time.perf_counter()
        (run,) = getattr(study, stage)("m", base_url=url, concurrency=CONCURRENCY)
        end = time.perf_counter()
        assert run.new == calls
    return calls / (middle - start), calls / (end - middle)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs,), daemon=True).start()
    url = ours.recv()
    for stage in ("generate", "judge"):
        rounds = [rates(stage, url, options.calls) for _ in range(options.rounds)]
        sdk, kit = (statistics.median(column) for column in zip(*rounds, strict=True))
        ratios = ", ".join(f"{kit / sdk:.0%}" for sdk, kit in rounds)
        print(f"{stage}: the SDK {sdk:.0f} calls/s, the kit {kit:.0f}; by round {ratios}")


if __name__ == "__main__":
    main()
