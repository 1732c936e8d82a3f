"""Token counts, estimated offline. Every backend has a tokenizer of its own, so none is exact for all."""

BYTES_PER_TOKEN = 4


def estimate_tokens(text: str) -> int:
    # By bytes, because scripts other than Latin take more tokens for each letter.
    return -(-len(text.encode(errors="replace")) // BYTES_PER_TOKEN)
