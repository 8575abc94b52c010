#include "runtime/SystemLimits.h"

#include <algorithm>
#include <fstream>
#include <sched.h>
#include <unistd.h>
#include <vector>

namespace faltung::runtime {
namespace {

/// The positive numbers that a file starts with. "max" and -1, which mean no limit, are not among
/// them.
std::vector<int64_t> readNumbers(const std::string &path) {
  std::ifstream file(path);
  std::vector<int64_t> numbers;
  for (int64_t number = 0; file >> number && number > 0;)
    numbers.push_back(number);
  return numbers;
}

void tighten(std::optional<int64_t> &limit, int64_t value) {
  limit = std::min(limit.value_or(value), value);
}

void readGroup(const std::string &folder, CgroupLimits &limits) {
  for (const char *name : {"/memory.max", "/memory.limit_in_bytes"})
    for (int64_t bytes : readNumbers(folder + name))
      tighten(limits.memoryBytes, bytes);

  std::vector<int64_t> quotaAndPeriod;
  for (const char *name : {"/cpu.max", "/cpu.cfs_quota_us", "/cpu.cfs_period_us"})
    for (int64_t number : readNumbers(folder + name))
      quotaAndPeriod.push_back(number);
  if (quotaAndPeriod.size() == 2)
    tighten(limits.cpus, (quotaAndPeriod[0] - 1) / quotaAndPeriod[1] + 1);
}

CgroupLimits ownLimits() { return readCgroupLimits("/proc/self/cgroup", "/sys/fs/cgroup"); }

} // namespace

CgroupLimits readCgroupLimits(const std::string &membership, const std::string &mount) {
  CgroupLimits limits;
  std::ifstream file(membership);
  // Each line is "id:controllers:path". Version 2 names no controllers.
  for (std::string line; std::getline(file, line);) {
    size_t first = line.find(':'), second = line.find(':', first + 1);
    if (second == std::string::npos)
      continue;
    std::string controllers = line.substr(first + 1, second - first - 1);
    std::string padded = "," + controllers + ",";
    if (!controllers.empty() && padded.find(",cpu,") == std::string::npos &&
        padded.find(",memory,") == std::string::npos)
      continue;
    // In a container the path may be the host's, and only the root is there.
    std::string root = mount + "/";
    root += controllers;
    for (std::string path = line.substr(second + 1); path.starts_with('/');
         path.resize(path.rfind('/')))
      readGroup(root + path, limits);
    readGroup(root, limits);
  }
  return limits;
}

int usableCpuCount() {
  std::vector<cpu_set_t> mask(16);
  size_t maskBytes = mask.size() * sizeof(cpu_set_t);
  int64_t count = sched_getaffinity(0, maskBytes, mask.data()) == 0
                      ? CPU_COUNT_S(maskBytes, mask.data())
                      : sysconf(_SC_NPROCESSORS_ONLN);
  return static_cast<int>(std::max<int64_t>(1, std::min(count, ownLimits().cpus.value_or(count))));
}

int64_t usableMemoryBytes() {
  int64_t physical = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  return std::min(physical, ownLimits().memoryBytes.value_or(physical));
}

int64_t heldMemoryBytes() {
  // In pages: all that is mapped, what is resident, and how much of that is of files.
  std::vector<int64_t> pages = readNumbers("/proc/self/statm");
  pages.resize(3);
  return std::max<int64_t>(pages[1] - pages[2], 0) * sysconf(_SC_PAGESIZE);
}

} // namespace faltung::runtime
