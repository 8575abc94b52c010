#include "driver/DeriveStep.h"

#include "graph/stream/Step.h"
#include "runtime/Descriptions.h"
#include "runtime/Stream.h"
#include "support/Invariant.h"

using namespace faltung::runtime;

namespace faltung {
namespace {

static_assert(graph::openLength == runtime::openLength);

constexpr int64_t largestSlab = 1 << 24;

std::optional<int64_t> parseAxis(std::string_view text) {
  int64_t axis = 0;
  return llvm::StringRef(text).getAsInteger(10, axis) ? std::nullopt : std::optional(axis);
}

std::optional<int64_t> parseSlab(std::string_view text) {
  std::optional<int64_t> slab = parseAxis(text);
  return slab >= 1 && slab <= largestSlab ? slab : std::nullopt;
}

size_t findStreamedInput(const Options &options, const Signature &signature) {
  std::string wanted = options.text(streamInputOption);
  std::vector<std::string> names;
  for (auto [position, argument] : llvm::enumerate(signature.arguments)) {
    if (argument.isWeight())
      continue;
    std::string byPosition = "arg" + std::to_string(position);
    if (wanted.empty() || wanted == argument.name || wanted == byPosition)
      return position;
    names.push_back(argument.name.empty() ? byPosition : printable(argument.name));
  }
  if (names.empty())
    throw Error("the model has no input to stream");
  throw Error("the model has no input '" + printable(wanted) + "' to stream; it has " +
              describeList(names));
}

/// Makes `type` that of one slab.
StreamPort cutToSlab(TensorType &type, const graph::StreamPort &derived) {
  StreamPort port{derived.dimension, derived.slab, derived.first};
  type = withLength(type, port, port.slab);
  return port;
}

} // namespace

constexpr Option streamAxisOption = {
    .name = "stream-axis",
    .help = "Compile a stream, whose input may have any length along this axis",
    .placeholder = "N",
    .parseNumber = parseAxis,
    .expected = "an integer"};

constexpr Option streamInputOption = {.name = "stream-input",
                                      .help = "The input that is streamed (default: the first)",
                                      .placeholder = "NAME"};

constexpr Option streamSlabOption = {
    .name = "stream-slab",
    .help = "The fewest frames in a step of the stream: more is faster and later (default: 1)",
    .placeholder = "N",
    .parseNumber = parseSlab,
    .expected = "a positive integer, at most 16777216"};

bool asksForStream(const Options &options) {
  for (const Option *option : streamOptions)
    if (options.isGiven(*option) && !options.isGiven(streamAxisOption))
      throw UsageError(options.spell(*option) + " needs " + options.spell(streamAxisOption));
  return options.isGiven(streamAxisOption);
}

StreamRequest::StreamRequest(const Options &options, const Signature &signature)
    : argument(findStreamedInput(options, signature)), axis(options.number(streamAxisOption)),
      leastSlab(std::max<int64_t>(options.number(streamSlabOption), 1)) {
  const TensorType &type = signature.arguments[argument].type;
  int64_t rank = std::ssize(type.shape);
  if (axis < -rank || axis >= rank)
    throw Error(describeArgument(signature, argument) + " is " + type.str() +
                ", which has no axis " + std::to_string(axis) + " to stream along");
  axis = (axis + rank) % rank;
}

mlir::LogicalResult deriveStep(mlir::func::FuncOp entry, const StreamRequest &request,
                               Signature &signature) {
  mlir::FailureOr<graph::StepLayout> step =
      graph::makeStep(entry, request.argument, request.axis, request.leastSlab);
  if (mlir::failed(step))
    return mlir::failure();
  invariant(step->results.size() == signature.results.size(), "a step has each result's slab");
  StreamLayout &layout = signature.stream.emplace();
  layout.argument = request.argument;
  layout.input = cutToSlab(signature.arguments[request.argument].type, step->input);
  for (auto [result, port] : llvm::zip(signature.results, step->results))
    layout.results.push_back(cutToSlab(result.type, port));
  return mlir::success();
}

} // namespace faltung
