#include "JsonText.h"

namespace faltung::tool {

Json countToJson(double count) {
  return count < 0x1p63 ? Json(static_cast<int64_t>(count)) : Json(count);
}

Json layerToJson(const runtime::Layer &layer) {
  return {{"name", layer.name},
          {"location", layer.location},
          {"algorithm", layer.algorithm},
          {"flops", layer.flops},
          {"dispatches", layer.dispatches},
          {"in_prepare", layer.inPrepare},
          {"tasks", layer.tasks > 0 ? Json(layer.tasks) : Json()}};
}

std::string formatReport(const Json &report) { return formatJson(report, 2) + "\n"; }

} // namespace faltung::tool
