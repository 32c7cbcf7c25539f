"""The peers' libraries: loading them, setting their threads and holding them to AVX2."""

import os
from types import ModuleType

from neonbook.extras import require

MODULES = {
    "LiteRT": "ai_edge_litert",
    "ONNX Runtime": "onnxruntime",
    "OpenCV": "cv2",
    "PyTorch": "torch",
    "NumPy": "numpy",
}

# Each library reads these when it loads. NumPy's copies use no wider instruction anyway.
AVX2_ENVIRONMENT = {
    "NEONBOOK_BACKEND": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENCV_CPU_DISABLE": "AVX512F,AVX512-COMMON,AVX512-SKX,AVX512-ICL",
    "OPENCV_IPP": "avx2",
}
NO_AVX2_SWITCH = ("LiteRT", "ONNX Runtime")


def load(library: str, threads: int) -> ModuleType:
    """Import a peer. Those that take their threads for each model get them when it is built."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    module = require(MODULES[library], "bench")
    if library == "OpenCV":
        module.setNumThreads(threads)
    elif library == "PyTorch":
        module.set_num_threads(threads)
    return module
