"""The kit works away from its checkout, since the wheel carries the reference study."""

import os
import shutil
import subprocess
import sys

import pytest

from empathykit import Study


def files_in(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_lays_out_the_reference_study(repository, tmp_path, route):
    if route == "wheel":  # by way of the source archive, as a release is built
        build = [sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path]
        subprocess.run(build, cwd=repository, check=True)
        (package,) = tmp_path.glob("*.tar.gz")
    elif (repository / ".git").exists() and shutil.which("git"):
        package = f"git+{repository.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    site = tmp_path / "site"
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--quiet"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "-t", site, package], check=True
    )

    script = (
        "import empathykit, jinja2, sys;"
        "assert empathykit.__file__.startswith(sys.argv[1]);"
        "empathykit.Study.init('installed');"
        "print(*jinja2.PackageLoader('empathykit.render').list_templates())"
    )
    environment = os.environ | {"PYTHONPATH": str(site)}
    templates = subprocess.check_output(
        [sys.executable, "-c", script, site], cwd=tmp_path, env=environment, text=True
    )
    assert {"page.html", "style.css"} <= set(templates.split())
    assert (site / "empathykit/report/refit.R").is_file()
    checkout = Study.init(tmp_path / "checkout").path
    assert files_in(tmp_path / "installed").keys() == files_in(checkout).keys()
    assert Study(tmp_path / "installed").items(tmp_path / "installed/data/sample.csv").items == 64
