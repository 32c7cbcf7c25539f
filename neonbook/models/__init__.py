"""Depthwise layers from model files and float weights, and on to a device as C."""

from neonbook.models.header import export_c_header
from neonbook.models.loading import load_depthwise_layers
from neonbook.models.onnx_writer import save_onnx
from neonbook.models.quantise import quantise_depthwise

__all__ = ["export_c_header", "load_depthwise_layers", "quantise_depthwise", "save_onnx"]
