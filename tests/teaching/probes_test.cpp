// The watch and the inspector, in a loop of the user's own.
#include "gradus/gradus.hpp"
#include "support/catch.hpp"

using namespace gradus;

namespace {

void take_step(optim::Optimizer& optimizer, optim::Probe& probe) {
  probe.before_step();
  optimizer.step();
  probe.after_step();
}

}  // namespace

TEST_CASE("a watch uses its own weight's group and count of updates") {
  const nn::Linear layer(2, 2);
  const Tensor weight = layer.state_dict().at("weight");
  const Tensor bias = layer.state_dict().at("bias");
  optim::Adam optimizer({weight});
  optimizer.add_group({bias}, "lr=0.25");
  std::vector<optim::WatchedStep> heard;
  optim::Watch watch(layer, optimizer, "bias[1]",
                     [&](const optim::WatchedStep& step) { heard.push_back(step); });

  weight.set_grad(ones({2, 2}));
  take_step(optimizer, watch);
  CHECK(heard.empty());

  bias.set_grad(tensor({5.0, -2.0}));
  take_step(optimizer, watch);
  REQUIRE(heard.size() == 1);
  CHECK(heard[0].step == 2);
  CHECK(heard[0].explained.t == 1);
  CHECK(heard[0].unclipped_gradient == -2);
  CHECK_THAT(heard[0].explained.change, WithinRel(0.25, 1e-6));  // Adam's first step is lr
  CHECK(heard[0].stored == bias[1].item());
}

TEST_CASE("probes refuse what the optimizer does not train") {
  const nn::Linear layer(2, 2);
  const optim::Sgd other({zeros({1}).requires_grad_()});
  CHECK_THROWS_WITH(optim::Watch(layer, other, "bias[0]", {}), mentions("does not train"));
  CHECK_THROWS_WITH(optim::Inspector(layer, other), mentions("no parameter of this model"));
}

TEST_CASE("an inspector's sample sees every column of a large weight") {
  constexpr Index columns = 4;
  const nn::Linear layer(columns, 1024);  // a fixed stride would fall on one column
  const Tensor weight = layer.state_dict().at("weight");
  weight.set_grad(tensor({0.0, 0.02, 0.2, 2.0}).expand({1024, columns}));
  optim::Adagrad optimizer(layer.parameters());
  optim::Inspector inspector(layer, optimizer);
  take_step(optimizer, inspector);

  REQUIRE(inspector.records().size() == 1);  // the bias had no gradient
  const optim::LayerRecord& record = inspector.records()[0];
  CHECK_THAT(record.gradient_norm, WithinRel(32 * std::sqrt(4.0404), 1e-5));
  const optim::Histogram& squares = record.histograms.at(1);
  CHECK(squares.quantity == "v");
  for (const Index count :
       {squares.zeros, squares.counts.at(-7), squares.counts.at(-3), squares.counts.at(1)}) {
    CHECK_THAT(count, WithinAbs(128, 35));
  }
}

TEST_CASE("an inspector records ever more rarely") {
  const nn::Linear layer(1, 1);
  layer.parameters()[0].set_grad(ones({1, 1}));
  optim::Sgd optimizer(layer.parameters());
  optim::Inspector inspector(layer, optimizer);
  for (int step = 0; step < 20000; ++step) {
    take_step(optimizer, inspector);
  }
  CHECK(inspector.records()[0].step == 1);
  CHECK(inspector.records()[1].step == 33);
  CHECK(inspector.records().back().step > 19000);
  CHECK(inspector.records().size() < 200);
}
