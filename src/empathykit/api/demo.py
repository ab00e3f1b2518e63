"""A whole small study with no key: real local models, and a simulated crowd."""

from pathlib import Path

from empathykit.api.study import Study
from empathykit.evaluation.simulate import store_simulated_crowd
from empathykit.llm import require_local_extra
from empathykit.progress import say
from empathykit.study.settings import Settings
from empathykit.study.settings.layout import SAMPLE, lay_out_ready_made
from empathykit.study.store import Store

_MODELS = """\
[[models]]
name = "smollm2-135m"
model = "HuggingFaceTB/SmolLM2-135M-Instruct"
local = true
max_tokens = 48
batch_size = 32

[[models]]
name = "smollm2-360m"
model = "HuggingFaceTB/SmolLM2-360M-Instruct"
local = true
max_tokens = 48
batch_size = 32
"""

# Made up, in log-odds against the reference replies. The report states them beside its estimates.
_EFFECTS = {"smollm2-135m": -1.2, "smollm2-360m": -0.3}
_PROMPTS, _RATINGS_PER_RESPONSE = 64, 5


def run_demo(root: Path) -> Path:
    """Run every stage in `root`, or what is left of them. Returns the path of the report."""
    require_local_extra("The demo")
    lay_out_ready_made(root, "A demonstration of empathykit", _PROMPTS, _MODELS)
    study = Study(root)
    say("1/5 Prompts, from the bundled sample")
    say(str(study.items(root / SAMPLE)))
    say("2/5 Responses, from two small local models")
    say("\n".join(map(str, study.generate())))
    say("3/5 Ratings by a local judge")
    say("\n".join(map(str, study.judge())))
    say("4/5 Ratings by a simulated crowd")
    store_simulated_crowd(Settings.load(root), Store(root), _EFFECTS, _RATINGS_PER_RESPONSE, seed=0)
    say("5/5 The report")
    return study.report()
