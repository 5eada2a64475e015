"""Three changes to numba's compiler, for the engine's functions alone."""

from types import SimpleNamespace
from typing import Any, cast

from numba.core import codegen, compiler, compiler_machinery, ir, lowering, typed_passes, types


class _Lower(lowering.Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        # Keep LLVM from unrolling loops: most of ours run over a few rows, and would only swell.
        self.function.attributes.add("optsize")
        # Take it that an index is not negative, unless it is a constant, and save testing each.
        calls = self.fndesc.calltypes
        for use, signature in list(calls.items()):
            indexes = isinstance(use, ir.SetItem) or getattr(use, "op", "") == "getitem"
            if indexes and isinstance(signature.args[0], types.Array):
                array, index, *value = calls.pop(use).args
                calls[use] = signature.replace(args=(array, _unsigned(index), *value))


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.BaseTuple.from_types([_unsigned(part) for part in cast(Any, index)])
    return types.uintp if isinstance(index, types.Integer) else index


class _Unfinished(codegen.JITCodeLibrary):
    """A step's code. Only the kernel that takes it in need be optimised and made ready to run."""

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "mini_et_lowering"
    lowering_class = _Lower

    def run_pass(self, state: Any) -> bool:
        if state.flags.forceinline:
            state.library = _Unfinished(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().run_pass(state)


class Compiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        swap = {typed_passes.NativeLowering: _Lowering}
        pipeline.passes = [(swap.get(stage, stage), name) for stage, name in pipeline.passes]
        pipeline.finalize()
        return [pipeline]
