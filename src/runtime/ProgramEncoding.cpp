#include "runtime/ProgramEncoding.h"

#include "runtime/Descriptions.h"
#include "runtime/Encoding.h"

#include <algorithm>

namespace faltung::runtime {
namespace {

constexpr uint64_t maxBlockBytes = uint64_t{1} << 60;
constexpr uint64_t maxScratchBytes = uint64_t{1} << 48;
constexpr int64_t maxPosition = int64_t{1} << 40;

void encodeType(Encoder &out, const TensorType &type) {
  out.string(nameOf(type.element));
  out.u64(type.shape.size());
  for (int64_t extent : type.shape)
    out.u64(extent);
}

TensorType decodeType(Decoder &in) {
  std::string_view name = in.string();
  std::optional<ElementType> element = parseElementType(name);
  if (!element)
    throw Error("the element type '" + printable(name) + "' is unknown");
  TensorType type{*element, {}};
  for (uint64_t rank = in.u64(); rank > 0; --rank)
    type.shape.push_back(static_cast<int64_t>(in.u64()));
  if (!type.isValid())
    throw Error("a tensor has an impossible shape");
  return type;
}

int64_t decodeAmount(Decoder &in, uint64_t limit) {
  uint64_t amount = in.u64();
  if (amount > limit)
    throw Error("a size is impossibly large");
  return static_cast<int64_t>(amount);
}

void encodePort(Encoder &out, const StreamPort &port) {
  for (int64_t number : {port.dimension, port.slab, port.first})
    out.u64(number);
}

StreamPort decodePort(Decoder &in, const TensorType &slab) {
  StreamPort port{decodeAmount(in, INT64_MAX), decodeAmount(in, INT64_MAX),
                  static_cast<int64_t>(in.u64())};
  if (port.dimension >= std::ssize(slab.shape) || port.slab != slab.shape[port.dimension] ||
      port.slab == 0 || port.first < -maxPosition || port.first > maxPosition)
    throw Error("its stream does not fit its signature");
  return port;
}

void encodeStreaming(Encoder &out, const CodeVariant &variant) {
  out.u64(variant.memory.state);
  out.u64(variant.memory.file);
  for (const Layer &layer : variant.layers) {
    out.u64(layer.dispatches);
    out.u32(layer.usesFile);
  }
  out.u64(variant.plan.size());
  for (const PlanEntry &entry : variant.plan) {
    out.u64(entry.texts.size());
    for (const auto &[name, text] : entry.texts) {
      out.string(name);
      out.string(text);
    }
    out.u64(entry.numbers.size());
    for (const auto &[name, number] : entry.numbers) {
      out.string(name);
      out.u64(number);
    }
  }
}

void decodeStreaming(Decoder &in, CodeVariant &variant) {
  variant.memory.state = decodeAmount(in, maxBlockBytes);
  variant.memory.file = decodeAmount(in, maxBlockBytes);
  for (Layer &layer : variant.layers) {
    layer.dispatches = decodeAmount(in, INT64_MAX);
    layer.usesFile = in.u32() != 0;
  }
  for (uint64_t entries = in.u64(); entries > 0; --entries) {
    PlanEntry &entry = variant.plan.emplace_back();
    for (uint64_t count = in.u64(); count > 0; --count)
      entry.texts.insert({std::string(in.string()), std::string(in.string())});
    for (uint64_t count = in.u64(); count > 0; --count)
      entry.numbers.insert({std::string(in.string()), decodeAmount(in, INT64_MAX)});
  }
}

void encodePieces(Encoder &out, const std::vector<PreparedPiece> &pieces) {
  out.u64(pieces.size());
  for (const PreparedPiece &piece : pieces) {
    out.u64(piece.bytes);
    out.string(piece.key);
    for (const std::vector<size_t> *positions : {&piece.weights, &piece.layers}) {
      out.u64(positions->size());
      for (size_t position : *positions)
        out.u64(position);
    }
  }
}

void decodePieces(Decoder &in, const Signature &signature, CodeVariant &variant) {
  int64_t bytesLeft = variant.memory.prepared;
  for (uint64_t pieces = in.u64(); pieces > 0; --pieces) {
    PreparedPiece piece{decodeAmount(in, bytesLeft), std::string(in.string())};
    bytesLeft -= piece.bytes;
    for (uint64_t count = in.u64(); count > 0; --count) {
      size_t weight = piece.weights.emplace_back(in.u64());
      if (weight >= signature.arguments.size() || !signature.arguments[weight].isWeight())
        throw Error("its code prepares a piece from something that is not a weight");
    }
    for (uint64_t count = in.u64(); count > 0; --count)
      if (piece.layers.emplace_back(in.u64()) >= variant.layers.size())
        throw Error("its code prepares a piece with a layer that it lacks");
    variant.pieces.push_back(std::move(piece));
  }
}

void encodeLayerNotes(Encoder &out, const std::vector<Layer> &layers) {
  for (const Layer &layer : layers) {
    out.u64(layer.tasks);
    out.u64(layer.reasons.size());
    for (const std::string &reason : layer.reasons)
      out.string(reason);
  }
}

void decodeLayerNotes(Decoder &in, std::vector<Layer> &layers) {
  for (Layer &layer : layers) {
    layer.tasks = decodeAmount(in, INT64_MAX);
    for (uint64_t count = in.u64(); count > 0; --count)
      layer.reasons.emplace_back(in.string());
  }
}

} // namespace

std::string encodeSignature(const Signature &signature) {
  Encoder out;
  out.string(signature.entry);
  out.u64(signature.arguments.size());
  for (const Argument &argument : signature.arguments) {
    out.string(argument.name);
    encodeType(out, argument.type);
    out.string(nameOf(argument.argumentType));
  }
  out.u64(signature.results.size());
  for (const Result &result : signature.results) {
    out.string(result.name);
    encodeType(out, result.type);
  }
  if (signature.namesResults)
    out.u32(1);
  return out.bytes();
}

Signature decodeSignature(std::string_view bytes) {
  Decoder in(bytes);
  Signature signature;
  signature.entry = in.string();
  for (uint64_t count = in.u64(); count > 0; --count) {
    Argument argument{std::string(in.string()), decodeType(in)};
    std::optional<ArgumentType> argumentType = parseArgumentType(in.string());
    if (!argumentType)
      throw Error("an argument type is unknown");
    argument.argumentType = *argumentType;
    signature.arguments.push_back(std::move(argument));
  }
  for (uint64_t count = in.u64(); count > 0; --count)
    signature.results.push_back({std::string(in.string()), decodeType(in)});
  signature.namesResults = !in.isAtEnd() && (in.u32() & 1) != 0;
  return signature;
}

std::string encodeChecks(const std::vector<Check> &checks) {
  Encoder out;
  out.u64(checks.size());
  for (const Check &check : checks) {
    out.string(check.message);
    out.string(check.isOfIndex ? "index" : "value");
  }
  return out.bytes();
}

std::vector<Check> decodeChecks(std::string_view bytes) {
  Decoder in(bytes);
  std::vector<Check> checks;
  for (uint64_t count = in.u64(); count > 0; --count)
    checks.push_back({std::string(in.string()), in.string() == "index"});
  return checks;
}

std::string encodeStream(const StreamLayout &stream) {
  Encoder out;
  out.u64(stream.argument);
  encodePort(out, stream.input);
  for (const StreamPort &port : stream.results)
    encodePort(out, port);
  return out.bytes();
}

StreamLayout decodeStream(std::string_view bytes, const Signature &signature) {
  Decoder in(bytes);
  StreamLayout stream{.argument = in.u64()};
  if (stream.argument >= signature.arguments.size() ||
      signature.arguments[stream.argument].isWeight())
    throw Error("it streams no input");
  stream.input = decodePort(in, signature.arguments[stream.argument].type);
  for (const Result &result : signature.results)
    stream.results.push_back(decodePort(in, result.type));
  return stream;
}

bool isStreamed(const CodeVariant &variant) {
  return !variant.plan.empty() || variant.memory.state > 0 || variant.memory.file > 0 ||
         std::ranges::any_of(variant.layers,
                             [](const Layer &layer) { return layer.dispatches != 1; });
}

std::string encodeVariant(const CodeVariant &variant) {
  Encoder out;
  out.string(variant.cpu);
  out.string(variant.architecture);
  out.u64(variant.features.size());
  for (const std::string &feature : variant.features)
    out.string(feature);
  out.u32(variant.abiVersion);
  out.u32(variant.importCount);
  out.string(variant.image);
  const MemoryNeeds &memory = variant.memory;
  for (int64_t bytes : {memory.prepared, memory.prepareArena, memory.arena, memory.scratch})
    out.u64(bytes);
  out.u64(variant.argumentUses.size());
  for (ArgumentUse use : variant.argumentUses)
    out.u32((use.prepare ? 1 : 0) | (use.run ? 2 : 0));
  out.u64(variant.layers.size());
  for (const Layer &layer : variant.layers) {
    out.string(layer.name);
    out.string(layer.location);
    out.string(layer.algorithm);
    out.u64(layer.flops);
    out.u32(layer.inPrepare);
  }
  // Code from an older file is written as it was read.
  bool hasNotes =
      std::ranges::any_of(variant.layers, [](const Layer &layer) { return layer.tasks > 0; });
  if (hasNotes || isStreamed(variant) || variant.abiVersion >= 3)
    encodeStreaming(out, variant);
  if (variant.abiVersion >= 3)
    encodePieces(out, variant.pieces);
  if (hasNotes)
    encodeLayerNotes(out, variant.layers);
  return out.bytes();
}

CodeVariant decodeVariant(std::string_view bytes, const Signature &signature) {
  Decoder in(bytes);
  CodeVariant variant;
  variant.cpu = in.string();
  variant.architecture = in.string();
  for (uint64_t count = in.u64(); count > 0; --count)
    variant.features.emplace_back(in.string());
  variant.abiVersion = in.u32();
  variant.importCount = in.u32();
  variant.image = in.string();
  variant.memory = {decodeAmount(in, maxBlockBytes), decodeAmount(in, maxBlockBytes),
                    decodeAmount(in, maxBlockBytes), decodeAmount(in, maxScratchBytes)};
  if (in.u64() != signature.arguments.size())
    throw Error("its code and its signature differ in the number of arguments");
  for (const Argument &argument : signature.arguments) {
    uint32_t bits = in.u32();
    ArgumentUse use{.prepare = (bits & 1) != 0, .run = (bits & 2) != 0};
    if (use.prepare && !argument.isWeight())
      throw Error("its code prepares an input");
    variant.argumentUses.push_back(use);
  }
  for (uint64_t count = in.u64(); count > 0; --count)
    variant.layers.push_back({std::string(in.string()), std::string(in.string()),
                              std::string(in.string()), decodeAmount(in, INT64_MAX),
                              in.u32() != 0});
  if (!in.isAtEnd() || variant.abiVersion == 2)
    decodeStreaming(in, variant);
  if (variant.abiVersion >= 3)
    decodePieces(in, signature, variant);
  if (!in.isAtEnd())
    decodeLayerNotes(in, variant.layers);
  return variant;
}

} // namespace faltung::runtime
