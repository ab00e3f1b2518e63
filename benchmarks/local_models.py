"""Local generation and causal judging against plain transformers, on the best device here.

    python benchmarks/local_models.py [--model NAME] [--prompts N] [--batch N ...]

Both sides get the same prompts, the bundled sample's under the default templates for generation
and for an endpoint judge, in the same precision. The plain side pads batches on the left and calls
`generate`, or the model itself to judge. It runs at each `--batch` size, so compare the kit with
the fastest. Time leaves out loading and a first call. It is CPU seconds on a CPU, and seconds by
the clock on a GPU.
"""

import argparse
import tempfile
import time
from functools import partial

import torch
import transformers
from msgspec.structs import replace

import empathykit
from empathykit.evaluation.judges.judge import judge_job
from empathykit.evaluation.judges.prompt import JudgePrompts
from empathykit.generation.generate import generation_job
from empathykit.llm import open_model
from empathykit.llm.base import Prompt
from empathykit.llm.local import devices
from empathykit.llm.spec import ModelSpec
from empathykit.study.settings import Settings
from empathykit.study.settings.models import JudgeSpec
from empathykit.study.store import Store

TOKENS = 40


def timed(work, device):
    clock = time.process_time if device == "cpu" else time.perf_counter
    start = clock()
    with torch.inference_mode():
        result = work()  # plain Python values, so a GPU has finished
    return result, clock() - start


def in_order(method, *arguments):
    replies = []
    method(*arguments, replies.extend)
    return [reply for _, reply in sorted(replies)]


class Plain:
    def __init__(self, name, device):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, padding_side="left")
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        placed = devices.placement(device, torch.float32)
        self.model = transformers.AutoModelForCausalLM.from_pretrained(name, **placed)

    def batches(self, prompts, size, **switches):
        for start in range(0, len(prompts), size):
            chats = [prompt.messages for prompt in prompts[start : start + size]]
            yield self.tokenizer.apply_chat_template(
                chats, add_generation_prompt=True, padding=True, return_tensors="pt", **switches
            ).to(self.model.device)

    def write(self, prompts, size):
        texts = []
        for inputs in self.batches(prompts, size):
            output = self.model.generate(**inputs, do_sample=False, max_new_tokens=TOKENS)
            new = output[:, inputs["input_ids"].shape[1] :]
            texts += self.tokenizer.batch_decode(new, skip_special_tokens=True)
        return [text.strip() for text in texts]

    def shares(self, prompts, labels, size):
        encode = partial(self.tokenizer.encode, add_special_tokens=False)
        firsts = [[encode(label)[0], encode(f" {label}")[0]] for label in labels]
        rows = []
        for inputs in self.batches(prompts, size, enable_thinking=False):
            positions = (inputs["attention_mask"].cumsum(1) - 1).clamp(min=0)
            output = self.model(**inputs, position_ids=positions, logits_to_keep=1, use_cache=False)
            every = output.logits[:, -1].float().softmax(-1)
            shares = torch.stack([every[:, tokens].sum(1) for tokens in firsts], dim=1)
            rows += (shares / shares.sum(1, keepdim=True)).tolist()
        return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--prompts", type=int, default=64, help="at most 64")
    parser.add_argument("--batch", type=int, nargs="+", default=[1, 16, 64])
    options = parser.parse_args()
    spec = ModelSpec(name=options.model, local=True, max_tokens=TOKENS)
    with tempfile.TemporaryDirectory() as folder:
        study = empathykit.Study.init(folder)
        study.items(study.path / "data/sample.csv")
        settings, contents = Settings.load(study.path), Store(study.path).load()
        writer = generation_job(settings, spec)
        judge = judge_job(settings, JudgeSpec(name="j", local=True, template="rating"))
    items, labels = contents.first_items(options.prompts), settings.design.scale.labels
    device = devices.best_device()
    kit, plain = open_model(spec), Plain(options.model, device)
    print(f"{options.model} on {device}, in {plain.model.dtype}")

    first = [Prompt(None, "Hello!")]  # which warms up the device, and has the kit try its batches
    in_order(kit.write, first)
    in_order(kit.choose, first, labels)
    timed(partial(plain.write, first, 1), device)

    prompts = [writer.prompt(item) for item in items]
    written, ours = timed(partial(in_order, kit.write, prompts), device)
    print(f"Generation: the kit takes {ours:.1f} s")
    for size in options.batch:
        texts, theirs = timed(partial(plain.write, prompts, size), device)
        same = sum(reply.raw == text for reply, text in zip(written, texts, strict=True))
        print(f"  batches of {size}: {theirs:.1f} s, {theirs / ours:.2f} times as long;", end=" ")
        print(f"the same text for {same} of {len(prompts)}")

    # The smallest study has two sources. With more, more of the prompts share a dialogue.
    responses = [contents.responses[item.id, "human"] for item in items]
    responses += [replace(r, text=new.raw) for r, new in zip(responses, written, strict=True)]
    prompts = list(map(JudgePrompts(judge, contents).prompt, responses))
    rated, ours = timed(partial(in_order, kit.choose, prompts, labels), device)
    shares = torch.tensor([reply.probabilities for reply in rated])
    print(f"Judging two sources: the kit takes {ours:.1f} s")
    for size in options.batch:
        rows, theirs = timed(partial(plain.shares, prompts, labels, size), device)
        same = int((shares.argmax(1) == torch.tensor(rows).argmax(1)).sum())
        gap = (shares - torch.tensor(rows)).abs().max()
        print(f"  batches of {size}: {theirs:.1f} s, {theirs / ours:.2f} times as long;", end=" ")
        print(f"the same label for {same} of {len(prompts)}, probabilities within {gap:.0e}")


if __name__ == "__main__":
    main()
