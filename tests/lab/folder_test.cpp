// A run's folder, when something happens to it that the run did not ask for.
#include <dlfcn.h>
#include <sys/file.h>

#include "gradus/lab.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

namespace fs = std::filesystem;

bool has_locks = true;

const lab::Recipe short_recipe{.model = "softmax", .epochs = 2};

// Does its deed when the first line with this beginning is noted.
struct Meddler : lab::Observer {
  void note(const std::string& line) override {
    if (deed && line.starts_with(beginning)) {
      std::exchange(deed, nullptr)();
    }
  }

  std::string beginning;
  std::function<void()> deed;
};

std::map<std::string, std::string> files_in(const ScratchFolder& folder) {
  std::map<std::string, std::string> files;
  for (const std::string& name : folder.names()) {
    files[name] = folder.read(name);
  }
  return files;
}

}  // namespace

#ifdef __linux__

// Stands in for the system's, to play a network disk with no lock service.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc has reserved names
extern "C" int flock(int descriptor, int operation) noexcept {
  if (!has_locks) {
    errno = ENOLCK;
    return -1;
  }
  return reinterpret_cast<int (*)(int, int)>(dlsym(RTLD_NEXT, "flock"))(descriptor, operation);
}

TEST_CASE("a lock that fails for want of locks is not blamed on another run") {
  const ScratchFolder folder;
  lab::Observer silent;
  has_locks = false;
  CHECK_THROWS_WITH(lab::run_training(load_task("spirals"), {.out = folder.file("run")}, silent),
                    mentions("cannot lock") && mentions("No locks available"));
  has_locks = true;
  CHECK(folder.names().empty());
}

#endif

TEST_CASE("a run whose folder was replaced stops, and leaves the new one alone") {
  const ScratchFolder folder;
  const Task task = load_task("spirals");
  std::map<std::string, std::string> of_second_run;
  Meddler meddler;
  meddler.deed = [&] {
    fs::remove_all(folder.path());
    lab::Observer silent;
    lab::run_training(task, {.recipe = short_recipe, .optimizer = "lion", .out = folder.path()},
                      silent);
    of_second_run = files_in(folder);
  };
  const auto stops = mentions("was removed or moved");

  SECTION("train") {
    meddler.beginning = GENERATE("folder: ", "epoch 1: ", "epoch 2: ");
    CHECK_THROWS_WITH(
        lab::run_training(task, {.recipe = short_recipe, .out = folder.path()}, meddler), stops);
  }
  SECTION("compare") {
    const lab::Comparison comparison{
        .recipe = short_recipe, .optimizers = {"sgd"}, .out = folder.path()};
    CHECK_THROWS_WITH(lab::run_comparison(task, comparison, meddler), stops);
  }
  SECTION("regret") {
    CHECK_THROWS_WITH(lab::run_regret(task, {.rounds = 10, .out = folder.path()}, meddler), stops);
  }
  REQUIRE(of_second_run.contains("model.safetensors"));
  CHECK((files_in(folder) == of_second_run));
}
