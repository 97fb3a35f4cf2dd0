"""MediaPipe's networks, which come with the package, run by OpenVINO."""

import sys
import threading
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from queue import SimpleQueue

import numpy as np
lazy import openvino as ov

from mmqscraft.errors import UserError
from mmqscraft.files import write_bytes
lazy from mmqscraft.tracking.detectors.attention import EXTENSIONS

# Importing OpenVINO imports its model converter if it can, and that reports to an analytics service.
sys.modules.setdefault('openvino.tools.ovc', None)  # type: ignore[arg-type]

FOLDER = Path(__file__).with_name('mediapipe')
COMPILED = Path(__file__).with_name('__pycache__')  # Beside the bytecode, as numba keeps its kernels.


class Network:
    """One network, compiled at its first use on a machine. Any thread may call it.

    Args:
        name: Its file, without `.tflite`.
        outputs: The outputs to give, by name. The layers that only the others need are not run.
        signed: Whether it takes pixels from -1 to 1, not from 0 to 1.
        streams: How many calls can run side by side, each on one core.
        float32: Never use 16 bits, which can move the edge of a mask by a pixel.
    """

    def __init__(
        self, name: str, outputs: Sequence[str], signed: bool = False, streams: int = 1, float32: bool = False
    ) -> None:
        self.name = name
        self.outputs = outputs
        self.signed = signed
        self.streams = streams
        self.float32 = float32
        self._compiled: ov.CompiledModel | None = None
        self._compiling = threading.Lock()
        self._idle: SimpleQueue[ov.InferRequest] = SimpleQueue()

    def __call__(self, pixels: np.ndarray) -> list[np.ndarray]:
        """The outputs for (H, W, 3) uint8 pixels, without their axes of length 1."""
        self.compile()
        request = self._idle.get()
        try:
            return [output.squeeze() for output in request.infer(pixels[None], share_inputs=True).values()]
        finally:
            self._idle.put(request)

    def compile(self) -> None:
        with self._compiling:
            if self._compiled is None:
                self._compiled = self._kept_or_new()
                for _ in range(self.streams):
                    self._idle.put(self._compiled.create_infer_request())

    def _kept_or_new(self) -> ov.CompiledModel:
        """Compiling takes five times as long as loading the result."""
        path = COMPILED / f'{self.name}.{zlib.crc32(self._origin().encode()):08x}.blob'
        with suppress(OSError, RuntimeError):  # It is missing or damaged.
            return _core().import_model(path.read_bytes(), 'CPU', self._settings())
        compiled = _core().compile_model(self._model(), 'CPU', self._settings())
        with suppress(UserError):  # The package's folder may be read-only.
            write_bytes(path, compiled.export_model().getvalue())
        return compiled

    def _origin(self) -> str:
        """All that the compiled network depends on. Machines of several kinds may share one installation."""
        processor = [_core().get_property('CPU', name) for name in ('FULL_DEVICE_NAME', 'OPTIMIZATION_CAPABILITIES')]
        sources = FOLDER / f'{self.name}.tflite', Path(__file__), Path(__file__).with_name('attention.py')
        changed = [source.stat().st_mtime for source in sources]
        return repr([ov.__version__, processor, changed, self.outputs, self.signed, self._settings()])

    def _model(self) -> ov.Model:
        whole = _core().read_model(FOLDER / f'{self.name}.tflite')
        outputs = [whole.output(name).get_node().input_value(0) for name in self.outputs]
        model = ov.Model(outputs, whole.get_parameters())
        steps = ov.preprocess.PrePostProcessor(model)
        steps.input().tensor().set_element_type(ov.Type.u8)
        scaling = steps.input().preprocess().convert_element_type(ov.Type.f32)
        if self.signed:
            scaling.mean(127.5).scale(127.5)
        else:
            scaling.scale(255.0)
        return steps.build()

    def _settings(self) -> dict[str, object]:
        """For performance, OpenVINO takes 16 bits, which move a point less than nudging its crop by 1% does."""
        return {
            'NUM_STREAMS': self.streams,
            'INFERENCE_NUM_THREADS': self.streams,
            'ENABLE_CPU_PINNING': False,
            'EXECUTION_MODE_HINT': 'ACCURACY' if self.float32 else 'PERFORMANCE',
        }


@cache
def _core() -> ov.Core:
    core = ov.Core()
    core.add_extension(EXTENSIONS)
    return core
