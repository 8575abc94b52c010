#pragma once

#include "runtime/Program.h"

#include <span>

namespace faltung::runtime {

inline constexpr double secondsBetweenReports = 0.1;

/// How far a call has come.
struct Progress {
  /// The share of its work that is done, by FLOPs. It never falls, and is 1 only at the end.
  double fraction = 0;
  /// A layer that has run is taken to keep its time, and the others the pace of the call so far.
  double secondsLeft = 0;
};

/// Follows one call of an entry.
class ProgressMeter {
public:
  ProgressMeter(std::span<const Layer> layers, bool inPrepare);

  /// Takes note of a dispatch. Gives the progress after the first, and then after each tenth of a
  /// second of them.
  std::optional<Progress> count(int64_t layer, double seconds);

private:
  struct Tally {
    /// Of one dispatch.
    double work = 0;
    double planned = 0;
    double done = 0;
    double seconds = 0;
  };

  Progress measure() const;

  std::vector<Tally> tallies;
  /// What a dispatch counts for besides its FLOPs.
  double leastWork = 1;
  double secondsToReport = 0;
};

} // namespace faltung::runtime
