// The studies as a library. tests/cli checks their files through the program.
#include "gradus/lab.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "support/settings.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

struct StopsAfter : lab::Observer {
  explicit StopsAfter(Index steps) : limit(steps) {}

  void progress(Index done, Index total, const std::string& /*status*/) override {
    last = {done, total};
  }
  bool wants_to_stop() const override { return last.first >= limit; }

  Index limit;
  std::pair<Index, Index> last;
};

const lab::Recipe short_recipe{.model = "linear:8 relu dropout:0.1 linear", .epochs = 2};

Numbers final_losses(const lab::Comparison& comparison) {
  const ScratchFolder folder;
  lab::Comparison placed = comparison;
  placed.out = folder.path();
  lab::Observer silent;
  Numbers losses;
  for (const lab::Trial& trial : lab::run_comparison(load_task("spirals"), placed, silent).trials) {
    losses.push_back(trial.result.history.back().test.loss);
  }
  return losses;
}

}  // namespace

TEST_CASE("preprocessing is fitted on the training rows alone") {
  const Tensor labels = zeros({10}, DType::i64);
  const Tensor powers = tensor({1, 2, 4, 8, 16, 32, 64, 128, 256, 512}, DType::f32).unsqueeze(1);
  const Task task{"powers", {powers, labels}, {powers + 1000, labels}, {{"only"}}};
  const lab::Setup setup(task, {.validation = 0.2, .normalize = true}, 1, 0);
  const Dataset validation = setup.fit.validation.value_or(task.train);
  REQUIRE(validation.size() == 2);

  const double held_out = Batches(validation.normalized({}))[0].inputs.sum().item();
  for (const Dataset& data : {setup.train, validation, setup.fit.test.value_or(task.test)}) {
    CHECK(data.normalization().mean == Numbers{(1023 - held_out) / 8});
  }
}

TEST_CASE("a table is coded anew for a run, unless its task has been changed") {
  const Tensor x = arange(100).to(DType::f64).unsqueeze(1);
  Task task = make_task(to_table(cat({x * x, x + 0.5}, 1)));
  CHECK(task.train.sample_shape() == Shape{1});
  const lab::Setup setup(task, {.validation = 0.25}, 1, 0);
  CHECK(setup.train.sample_shape()[0] > 1);
  const Tensor first_inputs = Batches(setup.train)[0].inputs.select(1, 0);
  CHECK_THAT(first_inputs.mean().item(), WithinAbs(0, 1e-6));

  task.train = task.train.subset(arange(40).to_vector<Index>());
  const lab::Setup changed(task, {.validation = 0.25}, 1, 0);
  CHECK(changed.train.size() == 30);
  CHECK(changed.train.sample_shape() == Shape{1});
}

TEST_CASE("the record of training rows holds just those, also after a trip through its text") {
  const Dataset trained(randn({2000, 3}), zeros({2000}));
  const Dataset others(randn({2000, 3}), zeros({2000}));
  lab::SeenRows written;
  written.add(trained);
  const lab::SeenRows seen = lab::SeenRows::from_text(written.to_text());
  const auto is_seen = [&](std::uint64_t hash) { return seen.contains(hash); };
  CHECK(std::ranges::all_of(trained.input_hashes(), is_seen));
  CHECK(std::ranges::none_of(others.input_hashes(), is_seen));
  CHECK(seen.is_complete());
  CHECK_FALSE(lab::SeenRows::from_text(lab::SeenRows::unknown().to_text()).is_complete());
  CHECK_THROWS_WITH(lab::SeenRows::from_text("AAAAAAAAAAAAAAAAAAAAg"), mentions("not valid"));
}

TEST_CASE("two classes get their recall, their precision and the ROC AUC") {
  const Tensor margins = tensor({-2.0, -1.0, 1.0, -1.0, 3.0});
  const Dataset data(zeros({5, 1}), tensor({0, 0, 0, 1, 1}));
  const lab::Assessment scores = lab::assess(cat({zeros({5, 1}), margins.unsqueeze(1)}, 1), data,
                                             data, {.class_names = {"no", "yes"}});
  CHECK(scores.classes[0].recall == 2.0 / 3);
  CHECK(scores.classes[1].recall == 0.5);
  CHECK(scores.classes[1].precision == 0.5);
  CHECK(scores.roc_auc == 4.5 / 6);  // -1 beats one and ties with one, and 3 beats all three
}

TEST_CASE("one file is enough to predict, from a path or from a table in memory") {
  const ScratchFolder folder;
  lab::Observer silent;
  const Task task = load_task("spirals");
  const lab::TrainingOutcome outcome =
      lab::run_training(task, {.recipe = short_recipe, .out = folder.path()}, silent);
  lab::Predictor predictor(folder.file("model.safetensors"));
  const Tensor labels = predictor.predict("spirals").probabilities.argmax(1);
  CHECK_THAT((labels == task.test.targets()).to(DType::f64).mean().item(),
             WithinRel(outcome.fit.kept.test.accuracy, 1e-12));

  const Table table = to_table(tensor({0.5, -0.25}).unsqueeze(0));
  CHECK(numbers(predictor.predict(make_samples(table, predictor.schema())).probabilities) ==
        numbers(predictor.predict(folder.write("new.csv", "y,x\n-0.25,0.5\n")).probabilities));
}

TEST_CASE("a model file whose metadata does not fit its weights is refused") {
  const ScratchFolder folder;
  lab::Observer silent;
  lab::run_training(load_task("spirals"), {.recipe = short_recipe, .out = folder.path()}, silent);
  const TensorFile file = read_tensor_file(folder.file("model.safetensors"));
  const auto predict_with = [&](Metadata changes) {
    changes.insert(file.metadata.begin(), file.metadata.end());
    save_tensors(folder.file("changed"), file.tensors, changes);
    return lab::Predictor(folder.file("changed")).predict("spirals");
  };
  CHECK_THROWS_WITH(predict_with({{"gradus.model", "linear:30000 linear:30000 linear"}}),
                    mentions("more than the input can account for"));
  CHECK_THROWS_WITH(predict_with({{"gradus.model", "linear:8 relu dropout linear:3"},
                                  {"gradus.classes", R"(["a", "b"])"}}),
                    mentions("names 2 outputs, but its layers give [3]"));

  CHECK_THROWS_WITH(predict_with({{"gradus.preprocessing", R"({"sample_shape": [1e20]})"}}),
                    mentions("must be whole numbers"));

  std::string settings = file.metadata.at("gradus.preprocessing");
  const std::string deviation = R"("target_scale":{"deviation":)";
  settings.insert(settings.find(deviation) + deviation.size(), "-");
  CHECK_THROWS_WITH(predict_with({{"gradus.preprocessing", settings}}),
                    mentions("deviation must be positive"));
}

TEST_CASE("another seed has the same validation rows") {
  const Task task = load_task("spirals");
  CHECK(lab::Setup(task, {.seed = 1}, 1, 0.1).train.fingerprint() ==
        lab::Setup(task, {.seed = 2}, 1, 0.1).train.fingerprint());
}

TEST_CASE("a comparison gives each rule the same weights, batches and dropout") {
  const Numbers losses =
      final_losses({.recipe = short_recipe, .optimizers = {"sgd:0.1", "sgd:lr=0.1"}, .seeds = 2});
  REQUIRE(losses.size() == 4);
  CHECK(losses[0] == losses[2]);
  CHECK(losses[1] == losses[3]);
  CHECK(losses[0] != losses[1]);
}

TEST_CASE("a comparison does not depend on how many trials run side by side") {
  const auto on_threads = [](int count) {
    const UseThreads threads(count);
    return final_losses({.recipe = short_recipe});
  };
  CHECK(on_threads(2) == on_threads(1));
}

TEST_CASE("an observer can stop a run, which then holds a checkpoint and no model") {
  const ScratchFolder folder;
  StopsAfter observer(30);
  const lab::TrainingRun run{.recipe = short_recipe, .out = folder.path()};
  CHECK_THROWS_AS(lab::run_training(load_task("spirals"), run, observer), lab::Stopped);
  CHECK(observer.last == std::pair<Index, Index>{30, 48});
  CHECK(folder.names() == std::set<std::string>{"checkpoint.safetensors", "metrics.csv"});
}

TEST_CASE("an observer can stop a comparison, which writes nothing before a run has finished") {
  const ScratchFolder folder;
  StopsAfter observer(30);
  const lab::Comparison comparison{.recipe = short_recipe, .out = folder.path()};
  CHECK_THROWS_AS(lab::run_comparison(load_task("spirals"), comparison, observer), lab::Stopped);
  CHECK(folder.names().empty());
}

TEST_CASE("an explanation takes the very steps that training takes") {
  const Numbers gradients{0.5, -0.2, 0, 0.1, 3, -1, 0.25};
  for (const HelpEntry& rule : optim::optimizer_help()) {
    if (optim::make_sample(rule.name)->traits().needs_closure) {
      continue;
    }
    INFO(rule.name);
    const Tensor theta = full({1, 1}, 0.75, DType::f64).requires_grad_();
    const auto optimizer = optim::make(rule.name, {theta}, {std::ssize(gradients), 1});
    const lab::Explanation explanation = lab::explain(rule.name, 0.75, gradients);
    for (std::size_t i = 0; i < gradients.size(); ++i) {
      theta.set_grad(full({1, 1}, gradients[i], DType::f64));
      optimizer->step();
      CHECK_THAT(explanation.steps.at(i).theta, WithinRel(theta.item(), 1e-12));
    }
  }
}
