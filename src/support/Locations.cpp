#include "support/Locations.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace faltung {
namespace {

/// Locations share their parts, so a walk of all of one could take exponential time.
constexpr int maxVisits = 256;

/// Splits at the slashes outside brackets.
SmallVector<StringRef> componentsOf(StringRef name) {
  SmallVector<StringRef> components;
  int depth = 0;
  size_t start = 0;
  for (auto [index, c] : llvm::enumerate(name)) {
    depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    if (c == '/' && depth <= 0)
      components.push_back(name.slice(std::exchange(start, index + 1), index));
  }
  components.push_back(name.substr(start));
  return components;
}

/// The "model.py:33" of "forward(model.py:33)", or nothing.
StringRef placeIn(StringRef component) {
  StringRef inside = component.split('(').second;
  if (!inside.consume_back(")"))
    return {};
  StringRef line = inside.rsplit(':').second;
  return !line.empty() && llvm::all_of(line, llvm::isDigit) ? inside : StringRef();
}

/// Lower is closer to what the user wrote.
int remotenessOf(StringRef place) {
  if (!place.contains(".py") && !place.contains("ipy"))
    return 2;
  for (StringRef framework :
       {"jax", "flax", "haiku", "equinox", "keras", "torch", "torchax", "torch_xla"})
    if (place.contains(("-packages/" + framework + "/").str()))
      return 1;
  return 0;
}

class LocationReader {
public:
  /// Visits from the innermost frame outwards. Names in a frame are those of functions.
  void visit(Location location, bool isFrame) {
    if (++visits > maxVisits)
      return;
    if (auto file = dyn_cast<FileLineColRange>(location)) {
      std::string place = file.getFilename().str();
      for (unsigned number : {file.getStartLine(), file.getStartColumn()})
        if (number > 0)
          place += ":" + std::to_string(number);
      offerPlace(place);
    } else if (auto name = dyn_cast<NameLoc>(location)) {
      // JAX wraps a name stack in one more name, "primitive:".
      bool isOpType = name.getName().strref().ends_with(":");
      if (!isFrame && !isOpType)
        readName(name);
      visit(name.getChildLoc(), isFrame || !isOpType);
    } else if (auto call = dyn_cast<CallSiteLoc>(location)) {
      visit(call.getCallee(), isFrame);
      visit(call.getCaller(), isFrame);
    } else if (auto fused = dyn_cast<FusedLoc>(location)) {
      for (Location part : fused.getLocations())
        if (found.place.empty() && found.scope.empty())
          visit(part, isFrame);
    }
  }

  UserLocation found;

private:
  void offerPlace(StringRef place) {
    if (found.place.empty() || remotenessOf(place) < remotenessOf(found.place))
      found.place = place.str();
  }

  void readName(NameLoc name) {
    SmallVector<StringRef> components = componentsOf(name.getName());
    // A name stack ends with the op's own name.
    if (components.size() > 1 || isa<NameLoc, CallSiteLoc>(name.getChildLoc()))
      components.pop_back();
    for (StringRef component : llvm::reverse(components)) {
      if (StringRef place = placeIn(component); !place.empty()) {
        offerPlace(place);
        continue;
      }
      if (component.ends_with("]"))
        component = component.drop_back().split('[').second;
      if (!component.empty() && !component.starts_with("jit(") && !component.starts_with("pjit("))
        found.scope = component.str() + (found.scope.empty() ? "" : "." + found.scope);
    }
  }

  int visits = 0;
};

} // namespace

UserLocation findUserLocation(Location location) {
  LocationReader reader;
  reader.visit(location, /*isFrame=*/false);
  return reader.found;
}

std::string describeLocation(Location location) {
  auto [place, scope] = findUserLocation(location);
  return place + (place.empty() || scope.empty() ? "" : " in ") + scope;
}

UserLocation parseLocation(StringRef text) {
  // A file's name may have spaces, and a place nearly always ends in a line's number.
  auto isPlace = [](StringRef part) {
    StringRef number = part.rsplit(':').second;
    return !number.empty() && llvm::all_of(number, llvm::isDigit);
  };
  if (isPlace(text))
    return {.place = text.str()};
  auto [place, scope] = text.rsplit(" in ");
  return scope.empty() ? UserLocation{.scope = text.str()} : UserLocation{place.str(), scope.str()};
}

} // namespace faltung
