"""Google's TFLite networks as ncnn reads them, since it runs them nearly twice as fast as OpenCV does.

Only the operators of our three networks are known. ncnn's wiki describes its format and its parameters.
"""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import tflite

_TYPES = {tflite.TensorType.FLOAT32: "<f4", tflite.TensorType.FLOAT16: "<f2", tflite.TensorType.INT32: "<i4"}
_MAGIC, _SAME_PADDING, _CHANNELS_LAST = 7767517, -233, 3
_PLAIN = {
    "RELU": ("ReLU", {}),
    "ADD": ("BinaryOp", {}),
    "CONCATENATION": ("Concat", {}),
    "MAX_POOL_2D": ("Pooling", {1: 2, 2: 2, 5: 1}),  # of 2 by 2, without padding
}
INPUT = "input"


class _Layer(NamedTuple):
    kind: str
    parameters: dict[int, int]
    inputs: list[str]
    output: str


def for_ncnn(content: bytes) -> tuple[str, bytes]:
    """The graph and the weights. Each output keeps its name, and is flat in TFLite's order."""
    model = tflite.Model.GetRootAs(content)
    graph, halves = model.Subgraphs(0), dict[int, int]()
    layers, weights = [_Layer("Input", {}, [], INPUT)], list[Any]()

    def name(tensor: int) -> str:
        return INPUT if tensor == graph.Inputs(0) else graph.Tensors(tensor).Name().decode()

    def constant(at: int) -> Any:
        tensor = graph.Tensors(halves.get(at, at))
        return (
            model.Buffers(tensor.Buffer())
            .DataAsNumpy()
            .view(_TYPES[tensor.Type()])
            .reshape(tensor.ShapeAsNumpy())
        )

    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        kind = tflite.opcode2name(model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
        (first, *others), output = operator.InputsAsNumpy().tolist(), name(operator.Outputs(0))
        if kind == "DEQUANTIZE":
            halves[operator.Outputs(0)] = first
        elif kind in _PLAIN:
            layers.append(_Layer(*_PLAIN[kind], list(map(name, [first, *others])), output))
        elif kind == "PRELU":
            weights.append(slopes := constant(others[0]))
            layers.append(_Layer("PReLU", {0: slopes.size}, [name(first)], output))
        elif kind == "PAD":  # more channels
            layers.append(_Layer("Padding", {8: int(constant(others[0])[3, 1])}, [name(first)], output))
        elif kind == "RESHAPE":
            layers.append(_Layer("Permute", {0: _CHANNELS_LAST}, [name(first)], f"{output}.turned"))
            layers.append(_Layer("Flatten", {}, [f"{output}.turned"], output))
        else:
            layer, kernels = _convolution(kind, operator, constant(others[0]))
            weights += [np.zeros(1), kernels, constant(others[1])]  # the 0 says that they are floats
            layers.append(layer._replace(inputs=[name(first)], output=output))
    return _text(layers), b"".join(own.astype("<f4").tobytes() for own in weights)


def _convolution(kind: str, operator: Any, kernels: Any) -> tuple[_Layer, Any]:
    is_depthwise = {"DEPTHWISE_CONV_2D": True, "CONV_2D": False}[kind]
    options = tflite.DepthwiseConv2DOptions() if is_depthwise else tflite.Conv2DOptions()
    options.Init(operator.BuiltinOptions().Bytes, operator.BuiltinOptions().Pos)
    kernels = kernels.transpose((3, 0, 1, 2) if is_depthwise else (0, 3, 1, 2))
    padding = _SAME_PADDING if options.Padding() == tflite.Padding.SAME else 0
    parameters = {
        0: len(kernels),
        1: kernels.shape[3],
        3: options.StrideW(),
        4: padding,
        5: 1,
        6: kernels.size,
    }
    if is_depthwise:
        return _Layer("ConvolutionDepthWise", parameters | {7: len(kernels)}, [], ""), kernels
    return _Layer("Convolution", parameters, [], ""), kernels


def _text(layers: list[_Layer]) -> str:
    """In ncnn each array has one reader, so one with several is split."""
    readers = Counter(name for layer in layers for name in layer.inputs)
    taken, lines = Counter[str](), []
    for kind, parameters, inputs, output in layers:
        taken.update(inputs)
        names = [f"{name}.{taken[name]}" if readers[name] > 1 else name for name in inputs]
        settings = (f"{key}={value}" for key, value in parameters.items())
        lines.append(" ".join([kind, output, str(len(inputs)), "1", *names, output, *settings]))
        if (count := readers[output]) > 1:
            copies = " ".join(f"{output}.{at + 1}" for at in range(count))
            lines.append(f"Split {output}.split 1 {count} {output} {copies}")
    arrays = len(layers) + sum(count for count in readers.values() if count > 1)
    return "\n".join([str(_MAGIC), f"{len(lines)} {arrays}", *lines])
