"""Float ONNX graphs, ONNX Runtime's quantiser, and ONNX Runtime as an oracle."""

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper, numpy_helper
from onnxruntime import quantization


class Builder:
    """Appends nodes to a graph; an array among a node's inputs becomes an initialiser."""

    def __init__(self, shape, dtype=np.float32):
        self.nodes, self.stored = [], []
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.input = helper.make_tensor_value_info("x", kind, shape)

    def add(self, op_type, *inputs, name=None, **attributes):
        output = f"t{len(self.nodes)}"
        names = [value if isinstance(value, str) else self.store(value) for value in inputs]
        self.nodes.append(helper.make_node(op_type, names, [output], name or output, **attributes))
        return output

    def store(self, value):
        self.stored.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.stored)}"))
        return self.stored[-1].name

    def relu6(self, x):
        return self.add("Clip", x, np.float32(0), np.float32(6))

    def save(self, path, opset=21):
        output = helper.make_empty_tensor_value_info(self.nodes[-1].output[0])
        graph = helper.make_graph(self.nodes, "g", [self.input], [output], self.stored)
        opsets = [helper.make_opsetid("", opset)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        onnx.save(onnx.shape_inference.infer_shapes(model), path)
        return path


def quantise(path, x, **options):
    class Samples(quantization.CalibrationDataReader):
        def __init__(self):
            self.left = [{"x": x}]

        def get_next(self):
            return self.left.pop() if self.left else None

    target = path.with_name("quantised.onnx")
    quantization.quantize_static(path, target, Samples(), **options)
    return target


def run(path, x):
    return session(path).run(None, {"x": x})[0]


def session(model, optimised_path="", unsigned_weights=False):
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.optimized_model_filepath = str(optimised_path)
    # Enough to fuse the QDQ style, without the change to channels last.
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.add_session_config_entry("session.qdqisint8allowed", "1")
    options.add_session_config_entry("session.x64quantprecision", str(int(unsigned_weights)))
    return ort.InferenceSession(model, options)


def fused_depthwise_runs(path, x):
    """Run a model as ONNX Runtime fuses it; return each depthwise QLinearConv's NHWC in and out.

    The tensors are exposed only after the fusion, which an exposed tensor would prevent.
    """
    fused = path.with_name("fused.onnx")
    session(path, fused)
    model = onnx.load(fused)
    convolutions = [
        node
        for node in model.graph.node
        if node.op_type == "QLinearConv"
        and any(a.name == "group" and a.i > 1 for a in node.attribute)
    ]
    names = [name for node in convolutions for name in (node.input[0], node.output[0])]
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, set(names)))
    # Without VNNI its uint8 × int8 kernels can saturate. The cure breaks int8 × int8 models.
    (zero_point,) = (t for t in model.graph.initializer if t.name == convolutions[0].input[2])
    unsigned = zero_point.data_type == onnx.TensorProto.UINT8
    values = session(model.SerializeToString(), "", unsigned).run(names, {"x": x})
    values = [value.transpose(0, 2, 3, 1) for value in values]
    return list(zip(values[::2], values[1::2], strict=True))
