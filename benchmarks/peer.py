"""mem0's side of the speed benchmark. It runs in an environment of its own: peer.py FOLDER fill|measure|one STORED"""

import os
import sys

folder, step, stored = sys.argv[1], sys.argv[2], int(sys.argv[3])
os.environ |= {
    "MEM0_TELEMETRY": "False",
    "MEM0_DIR": folder,
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # Filling fetches the models, so that no timed step waits on the network.
    "HF_HUB_OFFLINE": str(int(step != "fill")),
}

import texts  # noqa: E402
import timing  # noqa: E402
from fastembed import TextEmbedding  # noqa: E402
from fastembed.common.model_description import ModelSource, PoolingType  # noqa: E402
from mem0 import Memory  # noqa: E402

MODEL = "Xenova/all-MiniLM-L6-v2"
TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), 384, "onnx/model_quantized.onnx")
memory = Memory.from_config(
    {
        # Never called, since nothing is inferred.
        "llm": {"provider": "openai", "config": {"api_key": "none", "openai_base_url": "http://127.0.0.1:1/v1"}},
        "embedder": {"provider": "fastembed", "config": {"model": MODEL, "embedding_dims": 384}},
        "vector_store": {
            "provider": "qdrant",
            "config": {"path": f"{folder}/vectors", "on_disk": True, "embedding_model_dims": 384},
        },
        "history_db_path": f"{folder}/history.db",
    }
)


def add(*numbers):
    for number in numbers:
        memory.add(texts.text(number), user_id="team", infer=False)


def search(text):
    assert memory.search(text, filters={"user_id": "team"}, top_k=5)["results"]


if step == "fill":
    add(*range(stored))
    print("{}")
elif step == "one":
    search(texts.text(0, again=1))
else:
    timing.take_turns(
        {
            "known": lambda number: search(texts.text(number, again=1)),
            "recall": lambda number: search(texts.question(number)),
            "store": add,
            "import": lambda numbers: add(*numbers),
        }
    )
memory.vector_store.client.close()
