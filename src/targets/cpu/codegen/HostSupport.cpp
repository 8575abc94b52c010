#include "targets/cpu/codegen/HostSupport.h"

#include "runtime/Abi.h"
#include "targets/cpu/schedule/HostOps.h"

#include "mlir/Parser/Parser.h"

#include <cstddef>

using namespace mlir;

namespace faltung::cpu {
namespace {

// The numbers that the code below relies on.
static_assert(offsetof(FaltungHost, parallel_for) == 8 &&
              offsetof(FaltungHost, poll_cancellation) == 16);
static_assert(offsetof(FaltungFrame, arguments) == 0 && offsetof(FaltungFrame, results) == 8 &&
              offsetof(FaltungFrame, pieces) == 48 && offsetof(FaltungFrame, arena) == 24 &&
              offsetof(FaltungFrame, state) == 32 && offsetof(FaltungFrame, file) == 40);
static_assert(int(host::Space::Argument) == 0 && int(host::Space::Result) == 1 &&
              int(host::Space::Constant) == 2 && int(host::Space::Prepared) == 3 &&
              int(host::Space::Arena) == 4 && int(host::Space::State) == 5 &&
              int(host::Space::File) == 6);

constexpr StringLiteral source = R"mlir(
llvm.func internal @host.locate(%frame: !llvm.ptr, %space: i64, %number: i64) -> !llvm.ptr {
  %results = llvm.getelementptr %frame[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  %pieces = llvm.getelementptr %frame[6] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  %arena = llvm.getelementptr %frame[3] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  %state = llvm.getelementptr %frame[4] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  %file = llvm.getelementptr %frame[5] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  %constants = llvm.mlir.addressof @host.constants : !llvm.ptr
  llvm.switch %space : i64, ^block(%arena : !llvm.ptr) [
    0: ^field(%frame : !llvm.ptr),
    1: ^field(%results : !llvm.ptr),
    2: ^offset(%constants : !llvm.ptr),
    3: ^field(%pieces : !llvm.ptr),
    5: ^block(%state : !llvm.ptr),
    6: ^block(%file : !llvm.ptr)
  ]
^field(%listField: !llvm.ptr):
  %list = llvm.load %listField : !llvm.ptr -> !llvm.ptr
  %entry = llvm.getelementptr %list[%number] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.ptr
  %listed = llvm.load %entry : !llvm.ptr -> !llvm.ptr
  llvm.return %listed : !llvm.ptr
^block(%blockField: !llvm.ptr):
  %loaded = llvm.load %blockField : !llvm.ptr -> !llvm.ptr
  llvm.br ^offset(%loaded : !llvm.ptr)
^offset(%base: !llvm.ptr):
  %inside = llvm.getelementptr %base[%number] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  llvm.return %inside : !llvm.ptr
}

llvm.func internal @host.run_steps(%host: !llvm.ptr, %frame: !llvm.ptr, %begin: i64, %end: i64,
                                   %mostBuffers: i64) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %ok = llvm.mlir.constant(0 : i32) : i32
  %buffers = llvm.alloca %mostBuffers x !llvm.ptr : (i64) -> !llvm.ptr
  %kernels = llvm.mlir.addressof @host.kernels : !llvm.ptr
  %steps = llvm.mlir.addressof @host.steps : !llvm.ptr
  %first = llvm.getelementptr %steps[%begin] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %last = llvm.getelementptr %steps[%end] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %service = llvm.getelementptr %host[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %parallelFor = llvm.load %service : !llvm.ptr -> !llvm.ptr
  llvm.br ^step(%first : !llvm.ptr)
^step(%step: !llvm.ptr):
  %header = llvm.load %step : !llvm.ptr -> !llvm.array<4 x i64>
  %kernelNumber = llvm.extractvalue %header[0] : !llvm.array<4 x i64>
  %tasks = llvm.extractvalue %header[1] : !llvm.array<4 x i64>
  %layer = llvm.extractvalue %header[2] : !llvm.array<4 x i64>
  %count = llvm.extractvalue %header[3] : !llvm.array<4 x i64>
  %places = llvm.getelementptr %step[4] : (!llvm.ptr) -> !llvm.ptr, i64
  llvm.br ^buffer(%zero, %places : i64, !llvm.ptr)
^buffer(%index: i64, %place: !llvm.ptr):
  %pair = llvm.load %place : !llvm.ptr -> !llvm.array<2 x i64>
  %space = llvm.extractvalue %pair[0] : !llvm.array<2 x i64>
  %number = llvm.extractvalue %pair[1] : !llvm.array<2 x i64>
  %address = llvm.call @host.locate(%frame, %space, %number) : (!llvm.ptr, i64, i64) -> !llvm.ptr
  %slot = llvm.getelementptr %buffers[%index] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.ptr
  llvm.store %address, %slot : !llvm.ptr, !llvm.ptr
  %nextIndex = llvm.add %index, %one : i64
  %next = llvm.getelementptr %place[2] : (!llvm.ptr) -> !llvm.ptr, i64
  %moreBuffers = llvm.icmp "ult" %nextIndex, %count : i64
  llvm.cond_br %moreBuffers, ^buffer(%nextIndex, %next : i64, !llvm.ptr), ^dispatch
^dispatch:
  %entry = llvm.getelementptr %kernels[%kernelNumber] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.ptr
  %kernel = llvm.load %entry : !llvm.ptr -> !llvm.ptr
  %status = llvm.call %parallelFor(%host, %kernel, %buffers, %tasks, %layer)
      : !llvm.ptr, (!llvm.ptr, !llvm.ptr, !llvm.ptr, i64, i64) -> i32
  %isRunning = llvm.icmp "eq" %status, %ok : i32
  %moreSteps = llvm.icmp "ne" %next, %last : !llvm.ptr
  %goOn = llvm.and %isRunning, %moreSteps : i1
  llvm.cond_br %goOn, ^step(%next : !llvm.ptr), ^done
^done:
  llvm.return
}

llvm.func internal @host.poll(%host: !llvm.ptr) -> i32 {
  %service = llvm.getelementptr %host[2] : (!llvm.ptr) -> !llvm.ptr, i64
  %poll = llvm.load %service : !llvm.ptr -> !llvm.ptr
  %status = llvm.call %poll(%host) : !llvm.ptr, (!llvm.ptr) -> i32
  llvm.return %status : i32
}
)mlir";

} // namespace

LogicalResult addHostSupport(ModuleOp module) {
  // The tables that the code names are added later.
  ParserConfig config(module.getContext(), /*verifyAfterParse=*/false);
  return parseSourceString(source, module.getBody(), config);
}

} // namespace faltung::cpu
