// A compiled program as plain data: what the compiler makes, artifacts hold and the runtime loads.
#pragma once

#include "runtime/Abi.h"
#include "runtime/TensorType.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace faltung::runtime {

enum class ArgumentType : uint8_t { Input, Parameter, Constant };

struct Argument {
  /// As the model records it, or empty.
  std::string name;
  TensorType type;
  ArgumentType argumentType = ArgumentType::Input;

  bool isWeight() const { return argumentType != ArgumentType::Input; }
};

struct Result {
  std::string name;
  TensorType type;
};

/// A condition that each call computes, and fails without.
struct Check {
  /// Names the user's place.
  std::string message;
  /// Whether it is that an index is in range.
  bool isOfIndex = false;
};

/// Step `t` of a stream takes or gives the positions from `first + t * slab` of `dimension`.
struct StreamPort {
  int64_t dimension = 0;
  int64_t slab = 0;
  int64_t first = 0;

  bool operator==(const StreamPort &) const = default;
};

/// How the calls of an entry make up a stream, as in graph/stream/Step.h.
struct StreamLayout {
  /// The position of the input that is streamed.
  size_t argument = 0;
  StreamPort input;
  /// One for each result.
  std::vector<StreamPort> results;

  bool operator==(const StreamLayout &) const = default;
};

/// The entry function as the user wrote it, before any type is lowered.
struct Signature {
  std::string entry;
  std::vector<Argument> arguments;
  std::vector<Result> results;
  /// The code gives each as one more result, a scalar i1, after `results`.
  std::vector<Check> checks = {};
  /// Set if a call is one step of a stream. The streamed input and the results then have one slab.
  std::optional<StreamLayout> stream = std::nullopt;
  /// Whether a file of results calls them by their names, and not by their positions.
  bool namesResults = false;
};

/// One dispatch site. Generated code passes the layer's index to `parallel_for`.
struct Layer {
  /// What is computed, such as "conv f32[1,8,8,4] -> f32[1,8,8,16]".
  std::string name;
  /// The user's place, such as "vae.py:33:12 in decoder.conv_in", or empty.
  std::string location;
  /// How it is computed, such as "winograd F(4x4,3x3)".
  std::string algorithm;
  /// Of one dispatch, by the direct method; a multiply-add counts twice.
  int64_t flops = 0;
  bool inPrepare = false;
  /// In one call, over all steps. A loop that the model itself has counts as running once.
  int64_t dispatches = 1;
  /// Whether it reads or writes the file block.
  bool usesFile = false;
  /// Of one dispatch. 0 in a file that does not say.
  int64_t tasks = 0;
  /// Why it has its algorithm, in lines for people.
  std::vector<std::string> reasons = {};
};

/// Which entries read an argument. A weight that `run` does not read is let go after `prepare`.
struct ArgumentUse {
  bool prepare = false;
  bool run = true;
};

/// A tensor that `prepare` makes and `run` reads.
struct PreparedPiece {
  int64_t bytes = 0;
  /// Stands for how it is computed. In any two programs, pieces with one key are equal if their
  /// weights are, one by one.
  std::string key;
  /// The positions of the arguments that `layers` read.
  std::vector<size_t> weights = {};
  /// The layers of `prepare` that must run to make it. They may write to other pieces too.
  std::vector<size_t> layers = {};
};

/// Sizes in bytes.
struct MemoryNeeds {
  /// Of all pieces, each rounded up to FALTUNG_BLOCK_ALIGNMENT.
  int64_t prepared = 0;
  /// The arena of `prepare`, freed when it returns.
  int64_t prepareArena = 0;
  /// The arena of each call of `run` in flight.
  int64_t arena = 0;
  /// For each thread of each call, in both entries.
  int64_t scratch = 0;
  /// For each stream.
  int64_t state = 0;
  /// The temporary file of each call of `run` in flight.
  int64_t file = 0;
};

/// One line of how a model is streamed, for people: a region, a barrier or a tensor.
/// graph/stream/Stream.h lists the fields.
struct PlanEntry {
  std::map<std::string, std::string> texts;
  std::map<std::string, int64_t> numbers;
};

/// The program for one kind of CPU. Plans differ by CPU, and so do layers and memory.
struct CodeVariant {
  /// As given to --cpu, with "native" resolved.
  std::string cpu;
  /// "x86_64" or "aarch64".
  std::string architecture;
  /// The instruction set extensions that the code may use, by LLVM's names and without "+":
  /// "avx2", "fma". The runtime refuses a name that it does not know (see CpuFeatures.cpp).
  std::vector<std::string> features;
  uint32_t abiVersion = 1;
  /// The length of the image's `faltung_imports`, a prefix of FALTUNG_IMPORTS.
  uint32_t importCount = 0;
  /// The bytes of the shared object.
  std::string image;
  MemoryNeeds memory;
  /// One for each argument of the signature.
  std::vector<ArgumentUse> argumentUses;
  std::vector<Layer> layers;
  /// Empty if the model runs whole.
  std::vector<PlanEntry> plan = {};
  /// Since version 3 of the ABI.
  std::vector<PreparedPiece> pieces = {};
};

struct Program {
  Signature signature;
  std::vector<CodeVariant> variants;
};

} // namespace faltung::runtime
