import json
import os
import re
import subprocess
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModel

from headcoref import HeadCorefModel
from headcoref.training.recipe_file import read_recipe
from headcoref.training.run import train
from headcoref_core.blocks.layout import lay_out
from headcoref_core.text.analysis import Passage, analyse

ROOT = Path(__file__).parent.parent
SEJONG = "세종은 훈민정음을 만들었다. 그는 조선의 임금이다."
DISCOURSE = dict.fromkeys(("use_discourse", "use_dropped", "use_speakers", "use_types"), True)


def labelled(identifier, marked):
    """A document from text such as `[민준]1이 왔다. [그]1는 앉았다.`"""
    text, opened, clusters = "", [], {}
    for piece in re.split(r"(\[|\]\d)", marked):
        if piece == "[":
            opened.append(len(text))
        elif piece.startswith("]"):
            clusters.setdefault(piece, []).append([opened.pop(), len(text)])
        else:
            text += piece
    return {"id": identifier, "text": text, "clusters": list(clusters.values())}


STORIES = [
    labelled(f"story-{number}", marked)
    for number, marked in enumerate(
        [
            "[민준]1이 학교에 왔다. [그]1는 자리에 앉았다.",
            "[서윤]1은 [등대]2를 그렸다. [그녀]1는 [그 등대]2를 좋아했다. 바람이 불고 비가 내렸다. [서윤]1은 웃었다.",
            "[한빛전자]1가 공장을 지었다. [이 회사]1의 [김민준 대표]2는 기뻤다. [김 대표]2는 직원들을 만났다.",
            "[도윤]1은 배를 탔다. [[그]1의 동생]2도 탔다. [동생]2은 멀미를 했다.",
            "비가 그치고 해가 떴다.",
            "[서울]1은 크다. [하린]2은 [그곳]1에 산다. [그녀]2는 [서울]1의 밤을 사랑한다.",
            "[경찰]1은 [한 남성]2을 붙잡았다. [이 남성]2은 [경찰]1에 이름을 밝히지 않았다.",
        ]
    )
]


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), "utf-8")
    return path


def tiny_encoder(tokenizer, model_type="bert", **settings):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    sizes |= {"vocab_size": len(tokenizer), "max_position_embeddings": 520, "initializer_range": 0.2}
    return AutoModel.from_config(AutoConfig.for_model(model_type, **sizes | settings))


def tiny_model(tokenizer, model_type="bert", **settings):
    sizes = {"rnn_size": 8, "link_pointer_size": 8, "start_pointer_size": 8, "match_size": 8, "feature_size": 8}
    return HeadCorefModel.from_encoder(tiny_encoder(tokenizer, model_type), **sizes | settings).eval()


def layout_of(text, config):
    return lay_out(next(analyse([Passage(text)], config=config)), config)


def train_tiny(workshop, output, *overrides):
    return train(read_recipe(workshop / "tiny.toml", [f"output='{output}'", *overrides]))


def weights_in(folder):
    return load_file(Path(folder) / "model.safetensors")


def mention_texts(document):
    return [[document.text[start:end] for start, end in cluster] for cluster in document.clusters]


def texts_of(result):
    return [[mention["text"] for mention in cluster["mentions"]] for cluster in result["clusters"]]


def check_result(text, result):
    spans = [(m["start"], m["end"]) for cluster in result["clusters"] for m in cluster["mentions"]]
    assert len(spans) == len(set(spans))
    for cluster in result["clusters"]:
        assert cluster["name"] in [mention["text"] for mention in cluster["mentions"]]
        for mention in cluster["mentions"]:
            assert text[mention["start"] : mention["end"]] == mention["text"] == mention["text"].strip() != ""
            assert 0 <= mention["score"] <= 1


def run_python(*arguments, check=True, env=None, **options):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, env={**os.environ, **(env or {})}, timeout=600, **options)
    assert not check or done.returncode == 0, done.stderr.decode()[-3000:]
    return done


# Makes a Python behave as if it had only what a saved folder asks for.
WITHOUT_PACKAGE = """
import sys
for name in ("headcoref", "headcoref_cli", "onnx", "onnxruntime", "sru", "triton", "scipy", "accelerate"):
    sys.modules[name] = None
"""
