"""Edits to a TensorFlow Lite graph that make it cheaper to run: fewer outputs, a smaller input, 8-bit arithmetic."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

Kind = schema.BuiltinOperator
_CHANNEL_AXES = {Kind.CONV_2D: 0, Kind.DEPTHWISE_CONV_2D: 3}
_TYPES = {"int8": schema.TensorType.INT8, "int32": schema.TensorType.INT32, "float32": schema.TensorType.FLOAT32}
_RELU6_TOP = 6.0


class Graph:
    """Tensors are named by their index, and operators by the tensor that they write."""

    def __init__(self, content: bytes) -> None:
        self._model = schema.ModelT.InitFromPackedBuf(content, 0)
        self._model.signatureDefs = self._model.metadata = None
        self._graph = self._model.subgraphs[0]

    def keep(self, outputs: Sequence[int]) -> None:
        """Drop every operator that these outputs do not need."""
        needed, kept = set(outputs), []
        for operator in reversed(self._graph.operators):
            if operator.outputs[0] in needed:
                needed.update(operator.inputs)
                kept.append(operator)
        self._graph.operators, self._graph.outputs = kept[::-1], list(outputs)
        used = {self._graph.tensors[tensor].buffer for tensor in needed}
        for tensor in self._graph.tensors:
            if tensor.buffer not in used:
                self._model.buffers[tensor.buffer].data = tensor.sparsity = None

    def narrow(self, rows: slice, columns: slice, last: int) -> None:
        """Take only this part of the square input. Tensor `last` gets its full size back, padded with zeros."""
        side = self._graph.tensors[0].shape[1]
        part = np.array([rows.stop - rows.start, columns.stop - columns.start])
        stride = side // self._graph.tensors[last].shape[1]
        writer = self._writer(last)
        writer.outputs = [self._twin(last)]
        margins = np.array([(0, 0), (rows.start, side - rows.stop), (columns.start, side - columns.stop), (0, 0)])
        self._insert_after(writer, Kind.PAD, [writer.outputs[0], self._constant(np.int32(margins // stride))], last)

        self._graph.tensors[0].shape = [1, *part, 3]
        narrowed = {0}
        for operator in self._graph.operators:
            if operator.inputs[0] in narrowed and (output := operator.outputs[0]) != last:
                narrowed.add(output)
                tensor = self._graph.tensors[output]
                unpadded = 1 << int(np.log2(tensor.shape[1]))
                size = part * unpadded // side + tensor.shape[1] - unpadded
                tensor.shape = [1, *size, tensor.shape[3]]
                if self._kind(operator) == Kind.RESIZE_BILINEAR:
                    operator.inputs = [operator.inputs[0], self._constant(np.int32(size))]

    def quantize(self, first: int, last: int, samples: Iterable[np.ndarray], headroom: float) -> None:
        """Run the operators from `first` to `last` in 8 bits. Their ranges are those on `samples`, times `headroom`."""
        span = self._span(first, last)
        entry = span[0].inputs[0]
        probe = self._probe()
        ranges = _ranges(probe, [entry, *(operator.outputs[0] for operator in span)], samples)
        twins = {tensor: self._quantized_twin(tensor, *extremes, headroom) for tensor, extremes in ranges.items()}

        self._insert_after(self._writer(entry), Kind.QUANTIZE, [entry], twins[entry])
        for operator in span:
            output, inputs = operator.outputs[0], [twins.get(tensor, tensor) for tensor in operator.inputs]
            incoming = self._graph.tensors[inputs[0]].quantization
            if self._kind(operator) == Kind.PAD:
                self._graph.tensors[twins[output]].quantization = incoming
            elif self._kind(operator) in _CHANNEL_AXES:
                filters, bias = (probe.get_tensor(tensor) for tensor in inputs[1:])
                inputs[1], scales = self._quantized_filters(filters, _CHANNEL_AXES[self._kind(operator)])
                steps = scales * incoming.scale
                inputs[2] = self._constant(np.round(bias / steps).astype(np.int32), _quantization(steps))
            operator.inputs, operator.outputs = inputs, [twins[output]]
            # Only the few of these that a float operator reads outlive `keep`.
            self._insert_after(operator, Kind.DEQUANTIZE, [twins[output]], output)
        self.keep(self._graph.outputs)

    def shrink_filters(self, first: int, last: int) -> None:
        """Give these convolutions 8-bit filters between float tensors. Small layers mostly wait for their weights."""
        probe = self._probe()
        for operator in self._span(first, last):
            if self._kind(operator) == Kind.CONV_2D:
                filters, bias = map(probe.get_tensor, operator.inputs[1:])
                operator.inputs = [operator.inputs[0], self._quantized_filters(filters, 0)[0], self._constant(bias)]

    def choose_channels(self, tensor: int, channels: Sequence[int]) -> None:
        """Have the convolution that writes this output compute only these."""
        probe, writer = self._probe(), self._writer(tensor)
        writer.inputs = [writer.inputs[0], *(self._constant(probe.get_tensor(t)[channels]) for t in writer.inputs[1:])]
        self._graph.tensors[tensor].shape = [*self._graph.tensors[tensor].shape[:3], len(channels)]

    def pack(self) -> bytes:
        builder = flatbuffers.Builder(1 << 23)
        builder.Finish(self._model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def _quantized_twin(self, tensor: int, low: float, high: float, headroom: float) -> int:
        low, high = (low * headroom, high * headroom) if low < 0 else (0.0, min(high * headroom, _RELU6_TOP))
        scale = (high - low) / 255
        twin = self._twin(tensor)
        self._graph.tensors[twin].type = _TYPES["int8"]
        self._graph.tensors[twin].quantization = _quantization(np.array([scale]), round(-128 - low / scale))
        return twin

    def _quantized_filters(self, filters: np.ndarray, axis: int) -> tuple[int, np.ndarray]:
        """Their tensor, and each channel's scale."""
        others = tuple(other for other in range(4) if other != axis)
        scales = np.maximum(np.abs(filters).max(axis=others, keepdims=True), 1e-5) / 127
        tensor = self._constant(np.round(filters / scales).astype(np.int8), _quantization(scales.ravel(), axis=axis))
        return tensor, scales.ravel()

    def _probe(self) -> Interpreter:
        """The graph after one run, with every tensor readable: weights are stored packed."""
        probe = Interpreter(
            model_content=self.pack(),
            experimental_preserve_all_tensors=True,
            experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        )
        probe.allocate_tensors()
        probe.invoke()
        return probe

    def _span(self, first: int, last: int) -> list[Any]:
        """The operators that compute, and do not just unpack weights."""
        operators = self._graph.operators
        span = operators[operators.index(self._writer(first)) : operators.index(self._writer(last)) + 1]
        return [operator for operator in span if self._kind(operator) not in (Kind.DEQUANTIZE, Kind.DENSIFY)]

    def _kind(self, operator: Any) -> int:
        code = self._model.operatorCodes[operator.opcodeIndex]
        return max(code.builtinCode, code.deprecatedBuiltinCode)

    def _writer(self, tensor: int) -> Any:
        return next(operator for operator in self._graph.operators if operator.outputs[0] == tensor)

    def _twin(self, tensor: int) -> int:
        self._graph.tensors.append(copy.copy(self._graph.tensors[tensor]))
        return len(self._graph.tensors) - 1

    def _constant(self, values: Any, quantization: Any = None) -> int:
        buffer: Any = schema.BufferT()
        tensor = schema.TensorT()
        buffer.data = np.frombuffer(values.tobytes(), np.uint8)
        tensor.shape, tensor.type, tensor.quantization = values.shape, _TYPES[values.dtype.name], quantization
        tensor.buffer = len(self._model.buffers)
        self._model.buffers.append(buffer)
        self._graph.tensors.append(tensor)
        return len(self._graph.tensors) - 1

    def _insert_after(self, earlier: Any, kind: int, inputs: list[int], output: int) -> None:
        code, operator = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode = code.deprecatedBuiltinCode = kind
        operator.opcodeIndex, operator.inputs, operator.outputs = len(self._model.operatorCodes), inputs, [output]
        self._model.operatorCodes.append(code)
        self._graph.operators.insert(self._graph.operators.index(earlier) + 1, operator)


def _ranges(probe: Interpreter, tensors: list[int], samples: Iterable[np.ndarray]) -> dict[int, tuple[float, float]]:
    ranges = dict.fromkeys(tensors, (0.0, 0.0))
    for sample in samples:
        probe.set_tensor(0, sample[None])
        probe.invoke()
        for tensor, (low, high) in ranges.items():
            values = probe.get_tensor(tensor)
            ranges[tensor] = min(low, float(values.min())), max(high, float(values.max()))
    return ranges


def _quantization(scales: np.ndarray, zero: int = 0, axis: int = 0) -> Any:
    quantization: Any = schema.QuantizationParametersT()
    quantization.scale, quantization.zeroPoint = scales.astype(np.float32), np.full(len(scales), zero, np.int64)
    quantization.quantizedDimension = axis
    return quantization
