"""Write R's answers for the tests: `PYTHONPATH=tests python tests/analysis/answers/make.py`.

Needs R with lmerTest, ordinal, emmeans and jsonlite.
"""

import subprocess
import tempfile
from pathlib import Path

from field_designs import Factorial, model_by_style, questionnaire

if __name__ == "__main__":
    here = Path(__file__).parent
    tables = {
        "styles": model_by_style(0),
        "questionnaire": questionnaire(0),
        "labelled": Factorial("within", "between", 24, 12, 3, slider=True).ratings(0).iloc[20:],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables.items():
            table.to_csv(Path(folder) / f"{name}.csv", index=False)
        subprocess.run(["Rscript", here / "answers.R", folder, here / "answers.json"], check=True)
