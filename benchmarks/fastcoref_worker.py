"""Runs in fastcoref's own environment, and resolves each JSON list of texts that arrives on standard input.

fastcoref has no Korean model. This is `FCoref`'s architecture with untrained weights and the XLM-R tokenizer. It gets
words that are already split, which spares it the time of spaCy.
"""

import json
import logging
import sys
import tempfile

import datasets
from fastcoref import FCoref
from fastcoref.coref_models.modeling_fcoref import FCorefModel
from transformers import AutoTokenizer, RobertaConfig

HEAD = {"max_span_length": 30, "top_lambda": 0.25, "ffnn_size": 1024, "dropout_prob": 0.3, "max_segment_len": 512}


def main() -> None:
    logging.disable(logging.WARNING)
    datasets.disable_progress_bars()
    tokenizer = AutoTokenizer.from_pretrained("FacebookAI/xlm-roberta-base")
    config = RobertaConfig(vocab_size=len(tokenizer), num_hidden_layers=6, max_position_embeddings=514, coref_head=HEAD)
    config.tokenizer_class = type(tokenizer).__name__
    with tempfile.TemporaryDirectory() as folder:
        FCorefModel(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        model = FCoref(folder, device="cpu", nlp=None, enable_progress_bar=False)
        for line in sys.stdin:
            results = model.predict([text.split() for text in json.loads(line)], is_split_into_words=True)
            print(len(results), flush=True)


if __name__ == "__main__":
    main()
