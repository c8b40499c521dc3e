"""Download a Llama-architecture model in bfloat16 and write it as an 8-bit GGUF file.

    convert.py REPOSITORY OUTPUT

Runs in .tools/converter. llama.cpp's own converter would need PyTorch.
"""

import json
import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np
from gguf.utility import SafetensorsLocal
from huggingface_hub import hf_hub_download

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
EIGHT_BIT = gguf.GGMLQuantizationType.Q8_0


def add_architecture(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(float(config["rope_theta"]))


def add_vocabulary(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    tokens = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    kinds = dict.fromkeys(range(len(tokens)), gguf.TokenType.NORMAL)
    kinds |= {added["id"]: gguf.TokenType.CONTROL for added in tokenizer["added_tokens"] if added["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens[number] for number in kinds])
    writer.add_token_types(list(kinds.values()))
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def interleave_rotary_halves(weights: np.ndarray, heads: int) -> np.ndarray:
    """Transformers rotates row i of a head with row i + half; llama.cpp rotates neighbouring rows."""
    first, second = np.split(weights.reshape(heads, -1, weights.shape[-1]), 2, axis=1)
    return np.stack([first, second], axis=2).reshape(weights.shape)


def add_weights(writer: gguf.GGUFWriter, folder: Path, config: dict) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with SafetensorsLocal(folder / "model.safetensors") as tensors:
        for source, tensor in tensors.items():
            if tensor.dtype != "BF16":
                raise ValueError(f"{source} is {tensor.dtype}, and only BF16 can be converted")
            weights = gguf.dequantize(
                np.asarray(tensor.mmap_bytes()).reshape(*tensor.shape[:-1], -1),
                gguf.GGMLQuantizationType.BF16,
            )
            if heads := rotated.get(source.split(".")[-2]):
                weights = interleave_rotary_halves(weights, heads)
            name = names.get_name(source, try_suffixes=[".weight"])
            if weights.ndim == 1:  # llama.cpp wants its norms in full precision
                writer.add_tensor(name, weights)
            else:
                writer.add_tensor(name, gguf.quantize(weights, EIGHT_BIT), raw_dtype=EIGHT_BIT)


def main(repository: str, output: Path) -> None:
    # Beside the output, so that the file appears whole or not at all.
    with tempfile.TemporaryDirectory(dir=output.parent) as temporary:
        folder = Path(temporary)
        for name in FILES:
            hf_hub_download(repository, name, local_dir=folder)
        config = json.loads((folder / "config.json").read_bytes())
        writer = gguf.GGUFWriter(folder / output.name, "llama")
        writer.add_name(repository)
        add_architecture(writer, config)
        add_vocabulary(writer, folder)
        add_weights(writer, folder, config)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        (folder / output.name).rename(output)


if __name__ == "__main__":
    try:
        main(sys.argv[1], Path(sys.argv[2]))
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
