"""A small model that runs on the CPU, inside this process. It needs the extra `local`.

ONNX Runtime does the arithmetic, with 8-bit weights and activations. The code here converts a
checkpoint for it and schedules the steps, so that the three tools share each pass over the
weights and never read their examples twice. docs/models.md compares this with other runtimes.
"""
