import json
import shutil

import pytest
from helpers import ROOT, SEJONG, run_python, texts_of

import configuration_headcoref
import headcoref
import modeling_headcoref
import pipeline_headcoref

OFFLINE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]


def resolve_with(site, elsewhere):
    script = f"import headcoref, headcoref_cli.main as m; assert headcoref.__file__.startswith({str(site)!r}); m.main()"
    environment = {"PYTHONPATH": str(site), "HF_HUB_OFFLINE": "1", "HF_HOME": str(elsewhere / "empty")}
    assert (site / "bin" / "headcoref").exists()
    done = run_python("-c", script, "resolve", cwd=elsewhere, env=environment, input=SEJONG.encode())
    return texts_of(json.loads(done.stdout))[0][:2]


@pytest.mark.slow
def test_a_wheel_resolves_text_offline(tmp_path):
    ignored = shutil.ignore_patterns(".*", "runs", "build", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    run_python("-m", "pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, tmp_path / "source")
    run_python("-m", "pip", "install", *OFFLINE, "--target", tmp_path / "site", *tmp_path.glob("*.whl"))
    assert resolve_with(tmp_path / "site", tmp_path) == ["세종", "그"]
    run_python("-m", "headcoref_cli", "unpack", "mine", cwd=tmp_path, env={"PYTHONPATH": str(tmp_path / "site")})
    for name in (
        "recipes/comparison/pointer.toml",
        "evaluate_metric/evaluate_metric.py",
        "datasets_etri/datasets_etri.py",
    ):
        assert (tmp_path / "mine" / name).read_bytes() == (ROOT / name).read_bytes()


@pytest.mark.slow
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_an_install_from_git_resolves_text_offline(tmp_path):
    run_python("-m", "pip", "install", *OFFLINE, "--target", tmp_path / "site", f"git+{ROOT.as_uri()}")
    assert resolve_with(tmp_path / "site", tmp_path) == ["세종", "그"]


def test_the_top_level_files_re_export_the_classes():
    assert configuration_headcoref.HeadCorefConfig is headcoref.HeadCorefConfig
    assert modeling_headcoref.HeadCorefModel is headcoref.HeadCorefModel
    assert pipeline_headcoref.HeadCorefPipeline is headcoref.HeadCorefPipeline
