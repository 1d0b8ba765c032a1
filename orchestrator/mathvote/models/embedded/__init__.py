"""A small model that runs on the CPU, inside this process. It needs the extra `local`.

OpenVINO or ONNX Runtime does the arithmetic, with 8-bit weights and activations. The code here
converts a checkpoint for it and schedules the steps, so that the three tools share each pass over
the weights and never read their examples twice.
"""

import os

# Both libraries read these as they load, and every import of either passes through here first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
