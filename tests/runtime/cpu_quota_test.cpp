#include "runtime/cpu_quota.hpp"

#include <cmath>
#include <map>

#include "support/catch.hpp"
#include "support/scratch.hpp"

using namespace gradus;

namespace {

// On a made-up system, with this list of the process's groups and these files in /sys/fs/cgroup.
double quota_with(const std::string& groups, const std::map<std::string, std::string>& files) {
  const testing::ScratchFolder root;
  const auto write = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(root.file(name)).parent_path());
    root.write(name, text + "\n");
  };
  write("proc/self/cgroup", groups);
  for (const auto& [name, text] : files) {
    write("sys/fs/cgroup/" + name, text);
  }
  return cpu_quota(root.path());
}

}  // namespace

TEST_CASE("the quota is the least of a group's and those above it") {
  CHECK(quota_with("0::/", {{"cpu.max", "250000 100000"}}) == 2.5);
  CHECK(quota_with("0::/a/b", {{"a/b/cpu.max", "300 100"}, {"a/cpu.max", "max 100"}}) == 3);
  CHECK(quota_with("0::/a/b", {{"a/b/cpu.max", "300 100"}, {"a/cpu.max", "200 100"}}) == 2);
  CHECK(std::isinf(quota_with("0::/a", {{"a/cpu.max", "max 100"}, {"other/cpu.max", "1 100"}})));
  CHECK(std::isinf(quota_with("", {})));
}

TEST_CASE("a quota of cgroup version 1 is found, on a host and in a container") {
  const std::string groups = "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f/job\n0::/";
  const std::string folder = GENERATE("cpu,cpuacct/docker/1f/", "cpu,cpuacct/job/", "cpu/");
  const auto quota_of = [&](const char* microseconds) {
    return quota_with(groups, {{folder + "cpu.cfs_quota_us", microseconds},
                               {folder + "cpu.cfs_period_us", "100000"},
                               {folder + "job/tasks", ""}});
  };
  CHECK(quota_of("150000") == 1.5);
  CHECK(std::isinf(quota_of("-1")));
}
