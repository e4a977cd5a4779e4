#include "gradus/gradus.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

constexpr Index epochs = 3;
constexpr Index epoch_steps = 3;

Dataset images(std::uint64_t seed, Index count) {
  manual_seed(seed);
  const Tensor pixels = randint(0, 256, {count, 1, 6, 6}).to(DType::u8);
  return {pixels, randint(0, 3, {count})};
}

// A run in which everything that can have a state has one.
struct Plan {
  std::string layers = "conv:2,3 batchnorm relu dropout:0.3 flatten linear";
  std::string optimizer = "adam:lr=0.05";
  Dataset data = images(1, 22);
  FitOptions options{.epochs = epochs,
                     .batch_size = 8,
                     .schedule = "cosine:warmup=1",
                     .augmentation = {.crop_padding = 1, .flip = true},
                     .validation = images(2, 10)};
};

// What one process holds. One that resumes starts from other weights and other random numbers.
struct Process {
  explicit Process(const Plan& given, std::uint64_t seed = 0) : plan(given) {
    manual_seed(seed);
    model = nn::make(plan.layers, {1, 6, 6}, 3);
    optimizer = optim::make(plan.optimizer, model.parameters(), {epochs, epoch_steps});
  }

  // Returns the final state, with the history but for its times.
  TensorMap run() {
    const FitResult result = fit(model, *optimizer, plan.data, plan.options);
    Numbers history;
    for (const EpochReport& report : result.history) {
      history.insert(history.end(), {report.train_loss, report.validation.loss, report.lr});
      for (const Score& score : {report.validation, report.test}) {
        for (const auto& [name, value] : score.metrics) {
          history.push_back(value);
        }
      }
    }
    TensorMap end = state();
    end.emplace("history", tensor(history));
    return end;
  }

  TensorMap state() const {
    TensorMap all = with_prefix("model.", model.state_dict());
    all.merge(with_prefix("optimizer.", optimizer->state_dict()));
    return snapshot_tensors(all);
  }

  Plan plan;
  nn::Sequential model;
  std::unique_ptr<optim::Optimizer> optimizer;
};

Plan resumable(Plan plan, const ScratchFolder& folder, std::optional<Index> max_steps = {}) {
  plan.options.checkpoint = folder.file("checkpoint");
  plan.options.resume = true;
  plan.options.max_steps = max_steps;
  return plan;
}

bool resumes_exactly(const Plan& plan, Index stop) {
  const ScratchFolder folder;
  Process(resumable(plan, folder, stop)).run();
  const TensorMap resumed = Process(resumable(plan, folder), 99).run();
  return identical(resumed, Process(plan).run());
}

// Noisy images, made on demand.
Dataset made_images(Index count, Index label_shift = 0) {
  return {count, [=](std::span<const Index> rows) {
            std::vector<Index> labels;
            for (const Index row : rows) {
              labels.push_back((row + label_shift) % 3);
            }
            const Tensor noise = randn({std::ssize(rows), 1, 6, 6});
            return Batch{noise + tensor(labels).reshape({-1, 1, 1, 1}), tensor(labels)};
          }};
}

double decay(Index steps) {
  return 1 / std::sqrt(1.0 + static_cast<double>(steps));
}

// With sources, a function as the schedule, and early stopping by a metric.
Plan own_parts() {
  const auto spread = [](const Tensor& y, const Tensor& /*labels*/) { return y.max() - y.min(); };
  Plan plan{.data = made_images(22)};
  plan.options.schedule = decay;
  plan.options.metrics = {{"spread", spread}, {"again", default_loss}};
  plan.options.validation = made_images(10);
  plan.options.test = made_images(7);
  plan.options.patience = 2;
  plan.options.monitor = {"spread", Monitor::lowest};
  return plan;
}

}  // namespace

TEST_CASE("a run stopped at any step resumes to the same bits") {
  const Index stop = GENERATE(Catch::Generators::range(Index{0}, epochs * epoch_steps + 1));
  CAPTURE(stop);
  CHECK(resumes_exactly({}, stop));
}

TEST_CASE("a run with sources, metrics and a schedule of its own resumes to the same bits") {
  const Index stop = GENERATE(Catch::Generators::range(Index{0}, epochs * epoch_steps + 1));
  CAPTURE(stop);
  Plan plan = own_parts();
  plan.options.shuffle = GENERATE(true, false);
  CHECK(resumes_exactly(plan, stop));
}

TEST_CASE("a resumed run notices another source, metric or function as the schedule") {
  const std::vector<std::pair<std::string, std::function<void(Plan&)>>> changes{
      {"data was", [](Plan& p) { p.data = made_images(22, 1); }},
      {"data was '22 samples", [](Plan& p) { p.data = made_images(23); }},
      {"validation data was", [](Plan& p) { p.options.validation = made_images(10, 1); }},
      {"metrics was 'spread, again'", [](Plan& p) { p.options.metrics.pop_back(); }},
      {"now 'highest spread'", [](Plan& p) { p.options.monitor.best = Monitor::highest; }},
      {"schedule was 'custom'", [](Plan& p) { p.options.schedule = "inverse-sqrt"; }},
      {"other factors for the 4 steps",
       [](Plan& p) {
         p.options.schedule = [](Index t) { return decay(t) * (t == 2 ? 1.01 : 1); };
       }},
      {"other factors for the 4 steps",
       [](Plan& p) { p.options.schedule = [](Index t) { return decay(t < 4 ? 3 - t : t); }; }},
  };
  const ScratchFolder folder;
  Process(resumable(own_parts(), folder, 4)).run();
  for (const auto& [message, change] : changes) {
    Plan plan = resumable(own_parts(), folder);
    change(plan);
    CHECK_THROWS_WITH(Process(plan).run(), mentions(message));
  }
}

TEST_CASE("every optimizer and every schedule resumes to the same bits") {
  for (const HelpEntry& optimizer : optim::optimizer_help()) {
    INFO(optimizer.name);
    CHECK(resumes_exactly({.optimizer = optimizer.name}, 4));
  }
  for (const HelpEntry& schedule : optim::schedule_help()) {
    INFO(schedule.name);
    Plan plan;
    plan.options.schedule = schedule.name;
    CHECK(resumes_exactly(plan, 4));
  }
}

TEST_CASE("early stopping and the plateau schedule remember what they saw") {
  Plan plan;
  plan.options.epochs = 30;
  plan.options.schedule = "plateau:patience=0,factor=0.5";
  plan.options.patience = 3;
  double last_lr = 0;
  Plan watched = plan;
  watched.options.on_step = [&](const StepReport& report) {
    last_lr = report.lr;
    return true;
  };
  Process unbroken(watched);
  unbroken.run();
  const Index last_step = unbroken.optimizer->steps_taken();
  REQUIRE(last_step < 30 * epoch_steps);
  REQUIRE(last_lr < 0.05);
  for (const Index stop : {last_step - 7, last_step - 3, last_step - 1, last_step}) {
    CHECK(resumes_exactly(plan, stop));
  }
}

TEST_CASE("a run that a callback stops after every step ends with the same bits") {
  const ScratchFolder folder;
  Plan plan = resumable({}, folder);
  plan.options.on_step = [](const StepReport&) { return false; };
  TensorMap end;
  for (Index step = 0; step < epochs * epoch_steps; ++step) {
    end = Process(plan, step).run();
  }
  CHECK(identical(end, Process(Plan()).run()));
}

TEST_CASE("a run may be given more epochs where nothing depends on them") {
  const ScratchFolder folder;
  Plan plan;
  plan.options.schedule = "exponential";
  Process(resumable(plan, folder)).run();
  plan.options.epochs = 5;
  const TensorMap resumed = Process(resumable(plan, folder), 99).run();
  CHECK(identical(resumed, Process(plan).run()));

  plan.options.epochs = 4;
  CHECK_THROWS_WITH(Process(resumable(plan, folder)).run(), mentions("epochs was 5"));
}

TEST_CASE("a checkpoint of another run is refused by name, and nothing changes") {
  const ScratchFolder folder;
  Process(resumable({}, folder, 4)).run();
  const std::string saved = folder.read("checkpoint");

  const std::map<std::string, void (*)(Plan&)> changes{
      {"model was",
       [](Plan& p) { p.layers = "conv:2,3 batchnorm tanh dropout:0.3 flatten linear"; }},
      {"Dropout(0.4)",
       [](Plan& p) { p.layers = "conv:2,3 batchnorm relu dropout:0.4 flatten linear"; }},
      {"optimizer was", [](Plan& p) { p.optimizer = "adamw:lr=0.05"; }},
      {"lr=0.06", [](Plan& p) { p.optimizer = "adam:lr=0.06"; }},
      {"data was", [](Plan& p) { p.data = images(3, 22); }},
      {"validation data was", [](Plan& p) { p.options.validation.reset(); }},
      {"schedule was", [](Plan& p) { p.options.schedule = "cosine"; }},
      {"over 4 epochs", [](Plan& p) { p.options.epochs = 4; }},
      {"batch-size was '8', and is now '9'", [](Plan& p) { p.options.batch_size = 9; }},
      {"seed was", [](Plan& p) { p.options.seed = 1; }},
      {"flip was", [](Plan& p) { p.options.augmentation.flip = false; }},
      {"mine was", [](Plan& p) { p.options.settings["mine"] = "1"; }},
      {"exists; resume from it", [](Plan& p) { p.options.resume = false; }},
  };
  for (const auto& [message, change] : changes) {
    Plan plan = resumable({}, folder);
    change(plan);
    Process process(plan);
    const TensorMap before = snapshot_tensors(process.model.state_dict());
    CHECK_THROWS_WITH(process.run(), mentions(message));
    CHECK(identical(process.model.state_dict(), before));
    CHECK(process.optimizer->steps_taken() == 0);
    CHECK((folder.read("checkpoint") == saved));
  }
}

TEST_CASE("a damaged checkpoint is refused, and nothing changes") {
  const ScratchFolder folder;
  Plan plan;
  plan.options.patience = 5;
  Process(resumable(plan, folder, 4)).run();
  const std::string path = folder.file("checkpoint");
  const std::string saved = folder.read("checkpoint");
  const TensorFile whole = read_tensor_file(path);

  const auto check_refused = [&] {
    Process process(resumable(plan, folder));
    const TensorMap before = snapshot_tensors(process.model.state_dict());
    CHECK_THROWS_WITH(process.run(), mentions(path));
    CHECK(identical(process.model.state_dict(), before));
    CHECK(process.optimizer->steps_taken() == 0);
  };
  folder.write("checkpoint", saved.substr(0, saved.size() - 1));
  check_refused();
  save(path, Process(plan).model);
  check_refused();
  for (const std::string& key : keys(whole.tensors)) {
    INFO("without " << key);
    TensorMap rest = whole.tensors;
    rest.erase(key);
    save_tensors(path, rest, whole.metadata);
    check_refused();
  }
}

TEST_CASE("a loop of one's own can save and resume") {
  const ScratchFolder folder;
  const auto train = [](Process& process, optim::Scheduler& scheduler) {
    for (int step = 0; step < 3; ++step) {
      process.optimizer->zero_grad();
      square(process.model(randn({4, 1, 6, 6}))).mean().backward();
      process.optimizer->step();
      scheduler.step();
    }
  };
  Process first(Plan(), ~std::uint64_t{0});
  optim::Scheduler first_scheduler(*first.optimizer, "inverse", {epochs, epoch_steps});
  train(first, first_scheduler);
  save_checkpoint(folder.file("x"), {first.model, *first.optimizer, &first_scheduler},
                  {{"epoch", tensor({7})}});
  train(first, first_scheduler);

  Process second(Plan(), 99);
  optim::Scheduler second_scheduler(*second.optimizer, "inverse", {epochs, epoch_steps});
  const TensorMap extra =
      load_checkpoint(folder.file("x"), {second.model, *second.optimizer, &second_scheduler});
  train(second, second_scheduler);
  CHECK(identical(extra, {{"epoch", tensor({7})}}));
  CHECK(identical(second.state(), first.state()));
}

TEST_CASE("a rate that on_epoch set survives a crash") {
  const ScratchFolder folder;
  const auto final_rate = [&](Index crash_at) {
    nn::Sequential model = nn::make("softmax", {1, 6, 6}, 3);
    optim::Sgd optimizer(model.parameters(), {.lr = 1});
    FitOptions options{
        .epochs = 3, .batch_size = 4, .checkpoint = folder.file("run"), .resume = true};
    options.on_step = [&](const StepReport& report) {
      throw_unless(report.step != crash_at, "crash");
      return true;
    };
    options.on_epoch = [&](const std::vector<EpochReport>& /*history*/) {
      optimizer.set_lr(optimizer.lr() / 2);
      return true;
    };
    fit(model, optimizer, images(1, 8), options);
    return optimizer.lr();
  };
  CHECK_THROWS_WITH(final_rate(3), mentions("crash"));
  CHECK(final_rate(0) == 0.125);
}
