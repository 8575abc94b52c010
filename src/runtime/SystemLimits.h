// What this process may use of the machine.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace faltung::runtime {

/// The CPUs of the affinity mask, or fewer under a cgroup quota.
int usableCpuCount();

/// The machine's memory, or less under a cgroup limit.
int64_t usableMemoryBytes();

/// What this process has in memory that no file backs.
int64_t heldMemoryBytes();

struct CgroupLimits {
  std::optional<int64_t> cpus;
  std::optional<int64_t> memoryBytes;
};

/// The tightest limits of the groups that the file `membership` lists and of their ancestors, for
/// cgroups of either version that are mounted in the folder `mount`.
CgroupLimits readCgroupLimits(const std::string &membership, const std::string &mount);

} // namespace faltung::runtime
