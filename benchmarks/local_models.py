"""Local generation and causal judging against a plain one-at-a-time loop over transformers.

    python benchmarks/local_models.py [--model NAME]

Both sides run in float32 on the same prompts, the bundled sample's under the default templates for
generation and for an endpoint judge. Time is CPU seconds, and leaves out loading the model.
"""

import argparse
import tempfile
import time
from functools import partial

import torch
import transformers
from msgspec.structs import replace

import empathykit
from empathykit.evaluation.judges.judge import JudgePrompts, judge_job
from empathykit.generation.generate import generation_job
from empathykit.llm import open_model
from empathykit.llm.spec import ModelSpec
from empathykit.study.settings import Settings
from empathykit.study.settings.models import JudgeSpec
from empathykit.study.store import Store

TOKENS = 40


def timed(work):
    start = time.process_time()
    with torch.inference_mode():
        result = work()
    return result, time.process_time() - start


def in_order(method, *arguments):
    replies = []
    method(*arguments, replies.extend)
    return [reply for _, reply in sorted(replies)]


class Loop:
    def __init__(self, name):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)

    def inputs(self, prompt):
        return self.tokenizer.apply_chat_template(
            prompt.messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )

    def write(self, prompt):
        inputs = self.inputs(prompt)
        output = self.model.generate(**inputs, do_sample=False, max_new_tokens=TOKENS)
        new = output[0, inputs["input_ids"].shape[1] :]
        return self.tokenizer.decode(new, skip_special_tokens=True).strip()

    def shares(self, prompt, labels):
        every = self.model(**self.inputs(prompt), logits_to_keep=1).logits[0, -1].softmax(-1)
        firsts = [[self.tokenizer.encode(s)[0] for s in (x, f" {x}")] for x in labels]
        shares = torch.stack([every[tokens].sum() for tokens in firsts])
        return shares / shares.sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--prompts", type=int, default=64)
    parser.add_argument("--only", choices=["judging"])
    options = parser.parse_args()
    spec = ModelSpec(name=options.model, local=True, max_tokens=TOKENS)
    with tempfile.TemporaryDirectory() as folder:
        study = empathykit.Study.init(folder)
        study.items(study.path / "data/sample.csv")
        settings, contents = Settings.load(study.path), Store(study.path).load()
        writer = generation_job(settings, spec)
        judge = judge_job(settings, JudgeSpec(name="j", local=True, template="rating"))
    items, labels = contents.first_items(options.prompts), settings.design.scale.labels
    kit, loop = open_model(spec), Loop(options.model)

    prompts = [writer.prompt(item) for item in items]
    written, fast = timed(lambda: in_order(kit.write, prompts))
    if options.only != "judging":
        theirs, slow = timed(lambda: [loop.write(prompt) for prompt in prompts])
        same = sum(reply.text == text for reply, text in zip(written, theirs, strict=True))
        print(f"Generation: {slow:.1f} s against {fast:.1f} s, {slow / fast:.2f} times as fast;")
        print(f"  the same text for {same} of {len(prompts)}")

    # The smallest study has two sources. With more, more of the prompts share a dialogue.
    responses = [contents.responses[item.id, "human"] for item in items]
    responses += [replace(r, text=own.text) for r, own in zip(responses, written, strict=True)]
    prompts = list(map(JudgePrompts(judge, contents).prompt, responses))
    looped = [timed(partial(loop.shares, prompt, labels)) for prompt in prompts]
    for title, count in (("one source", len(items)), ("two sources", len(prompts))):
        ours, fast = timed(partial(in_order, open_model(spec).choose, prompts[:count], labels))
        theirs = torch.stack([shares for shares, _ in looped[:count]])
        slow = sum(seconds for _, seconds in looped[:count])
        same = sum(r.choice == int(own.argmax()) for r, own in zip(ours, theirs, strict=True))
        gap = (torch.tensor([reply.probabilities for reply in ours]) - theirs).abs().max()
        print(f"Judging {title}: {slow:.1f} s against {fast:.1f} s, {slow / fast:.2f} times;")
        print(f"  the same label for {same} of {count}, probabilities within {gap:.0e}")


if __name__ == "__main__":
    main()
