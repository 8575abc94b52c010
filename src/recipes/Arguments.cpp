#include "recipes/Arguments.h"

#include "stablehlo/Limits.h"
#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::recipes {

void Arguments::refuseElements(unsigned kind) const {
  if (kindOf(x.elementType()) == kind)
    fail("the operand cannot have the element type " + describe(x.elementType()));
}

Shape Arguments::axes(ArrayRef<int64_t> given, size_t count) const {
  if (count > size_t(x.rank()))
    fail("there are " + Twine(count) + " sizes, but the rank is " + Twine(x.rank()));
  if (given.empty())
    return axesBetween(x.rank() - int64_t(count), x.rank());
  x.builder().require(recipe, [&](const Constraints &check) -> LogicalResult {
    if (given.size() != count || !llvm::is_sorted(given))
      return check.fail() << "axes is " << given << ", but must ascend, and have one entry for "
                          << "each of the " << int64_t(count) << " sizes";
    return check.axes("", "axes", given, x.rank());
  });
  return Shape(given);
}

Shape Arguments::list(StringRef name, ArrayRef<int64_t> given, size_t count, int64_t least,
                      std::optional<int64_t> byDefault) const {
  if (given.empty() && byDefault)
    return Shape(count, *byDefault);
  if (given.size() != count)
    fail(name + " has " + Twine(given.size()) + " entries, but must have " + Twine(count));
  for (int64_t entry : given)
    if (entry < least || entry > maxElements)
      fail(name + " has the entry " + Twine(entry) + ", which must be at " +
           (entry < least ? "least " + Twine(least) : "most " + Twine(maxElements)));
  return Shape(given);
}

Shape Arguments::resultShape(ArrayRef<int64_t> axes, ArrayRef<int64_t> sizes) const {
  Shape shape(x.shape());
  for (auto [axis, size] : llvm::zip_equal(axes, list("sizes", sizes, axes.size(), 0)))
    shape[axis] = size;
  return Shape(x.builder().tensorType(shape, x.elementType()).getShape());
}

void Arguments::requireRoomFor(ArrayRef<int64_t> tableShape) const {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  // Under the sanitizers, a fuzzer would take the largest tables for a hang.
  constexpr int64_t maxEntries = int64_t{1} << 16;
#else
  constexpr int64_t maxEntries = int64_t{1} << 27;
#endif
  if (int64_t entries = productOf(tableShape); entries > maxEntries)
    x.builder().fail(recipe + ": this needs a table of " + Twine(entries) +
                         " positions, but the limit is " + Twine(maxEntries),
                     TensorBuilder::beyondLimit);
}

} // namespace faltung::recipes
