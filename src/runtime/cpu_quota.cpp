#include "runtime/cpu_quota.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "gradus/runtime/text.hpp"

namespace gradus {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

// Version 2 has "QUOTA PERIOD" in one file, and version 1 has a file for each. A group with no
// quota has "max", or -1.
double quota_in(const std::string& folder) {
  long long quota = 0;
  long long period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<double>(quota) / static_cast<double>(period)
                                 : unlimited;
}

// Of a group such as "/a/b", and those above it, in the hierarchy at `mount`.
double least_quota(const std::string& mount, std::string group) {
  // A container sees only the part below its own group, so the path may begin further down.
  while (!group.empty() && access((mount + group).c_str(), F_OK) != 0) {
    group.erase(0, group.find('/', 1));
  }
  double least = quota_in(mount);
  for (; group.starts_with('/'); group.erase(group.rfind('/'))) {
    least = std::min(least, quota_in(mount + group));
  }
  return least;
}

}  // namespace

double cpu_quota(const std::string& root) {
  const std::string mounts = root + "/sys/fs/cgroup";
  double least = std::min(quota_in(mounts), quota_in(mounts + "/cpu"));
  std::ifstream groups(root + "/proc/self/cgroup");  // lines of "NUMBER:CONTROLLERS:GROUP"
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    if (controllers.empty()) {  // version 2, with one hierarchy for all
      least = std::min(least, least_quota(mounts, group));
    } else if (concat_text(",", controllers, ",").find(",cpu,") != std::string::npos) {
      least = std::min({least, least_quota(mounts + "/cpu", group),
                        least_quota(concat_text(mounts, "/", controllers), group)});
    }
  }
  return least;
}

}  // namespace gradus
