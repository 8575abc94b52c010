#ifndef FALTUNG_HOST_OPS
#define FALTUNG_HOST_OPS

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Host_Dialect : Dialect {
  let name = "host";
  let cppNamespace = "::faltung::cpu::host";
  let summary = "What `prepare` and `run` do, once every tensor has its place in memory";
  let useDefaultAttributePrinterParser = 1;
}

def Host_Space : I64Enum<"Space", "a kind of memory", [
  I64EnumCase<"Argument", 0, "argument">, I64EnumCase<"Result", 1, "result">,
  I64EnumCase<"Constant", 2, "constant">, I64EnumCase<"Prepared", 3, "prepared">,
  I64EnumCase<"Arena", 4, "arena">, I64EnumCase<"State", 5, "state">,
  I64EnumCase<"File", 6, "file">
]> {
  let cppNamespace = Host_Dialect.cppNamespace;
}

def Host_PlaceAttr : AttrDef<Host_Dialect, "Place"> {
  let mnemonic = "place";
  let summary = "The index of an argument, a result or a prepared piece, or a byte offset into a block";
  let parameters = (ins EnumParameter<Host_Space>:$space, "int64_t":$number);
  let assemblyFormat = "`<` $space $number `>`";
}

class Host_Op<string mnemonic> : Op<Host_Dialect, mnemonic>;

def Host_DispatchOp : Host_Op<"dispatch"> {
  let summary = "Runs every task of a kernel on the buffers at some places, and waits";
  let arguments = (ins FlatSymbolRefAttr:$kernel,
                       TypedArrayAttrBase<Host_PlaceAttr, "places">:$places);
  let assemblyFormat = "$kernel $places attr-dict";
}

def Host_CopyOp : Host_Op<"copy"> {
  let summary = "Copies bytes between places that do not overlap";
  let arguments = (ins I64Attr:$bytes, Host_PlaceAttr:$from, Host_PlaceAttr:$to);
  let assemblyFormat = "$bytes `from` $from `to` $to attr-dict";
  let hasVerifier = 1;
}

def Host_LoadOp : Host_Op<"load"> {
  let summary = "Reads the bits of an element of the buffer at a place, for a condition";
  let arguments = (ins Host_PlaceAttr:$place, I64:$element);
  let results = (outs AnySignlessInteger:$result);
  let assemblyFormat = "$place `[` $element `]` attr-dict `:` type($result)";
}

def Host_ProceedOp : Host_Op<"proceed"> {
  let summary = "False once the call is cancelled. Kernels are then skipped, so loops must stop.";
  let results = (outs I1:$result);
  let assemblyFormat = "attr-dict";
}

def Host_ConstantOp : Host_Op<"constant"> {
  let summary = "Read-only data at an offset in the image's block of constants";
  let arguments = (ins ElementsAttr:$value, I64Attr:$offset);
  let assemblyFormat = "$value `at` $offset attr-dict";
}

#endif
