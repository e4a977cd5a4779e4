#include <cmath>
#include <set>

#include "gradus/gradus.hpp"
#include "support/catch.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

// Sample i is [i], and so is its label.
Dataset numbered(Index count) {
  return {arange(count).to(DType::f32).unsqueeze(1), arange(count)};
}

Tensor all_inputs(const Dataset& data, const Augmentation& augmentation = {}) {
  return Batches(data, {.size = data.size(), .shuffle = false, .augmentation = augmentation})[0]
      .inputs;
}

std::set<Numbers> distinct_samples(const Tensor& inputs) {
  std::set<Numbers> samples;
  for (Index i = 0; i < inputs.size(0); ++i) {
    samples.insert(numbers(inputs[i]));
  }
  return samples;
}

std::vector<Index> batch_sizes(Index samples, Index size) {
  std::vector<Index> sizes;
  for (const Batch& batch : Batches(numbered(samples), {.size = size})) {
    sizes.push_back(batch.inputs.size(0));
  }
  return sizes;
}

}  // namespace

TEST_CASE("the last, short batch is kept, and a single leftover joins the one before") {
  using Sizes = std::vector<Index>;
  CHECK(batch_sizes(8, 4) == Sizes{4, 4});
  CHECK(batch_sizes(10, 4) == Sizes{4, 4, 2});
  CHECK(batch_sizes(9, 4) == Sizes{4, 5});
  CHECK(batch_sizes(5, 4) == Sizes{5});
  CHECK(batch_sizes(3, 1) == Sizes{1, 1, 1});
  CHECK(batch_sizes(1, 4) == Sizes{1});
  CHECK(batch_sizes(0, 4).empty());
  CHECK(steps_per_epoch(60'000, 128) == 469);
  CHECK_THROWS_WITH(batch_sizes(3, 0), mentions("batch size"));
}

TEST_CASE("an epoch visits each sample once, in an order that its seed and number decide") {
  const auto order = [](const BatchOptions& options) {
    Numbers seen;
    for (const Batch& batch : Batches(numbered(300), options)) {
      const Numbers labels = numbers(batch.targets);
      CHECK(numbers(batch.inputs) == labels);
      seen.insert(seen.end(), labels.begin(), labels.end());
    }
    return seen;
  };
  const Numbers in_order = numbers(arange(300));
  const Numbers shuffled = order({.epoch = 0});
  CHECK(order({.shuffle = false}) == in_order);
  CHECK(std::is_permutation(shuffled.begin(), shuffled.end(), in_order.begin(), in_order.end()));
  CHECK(shuffled != in_order);
  CHECK(order({.seed = 0}) == shuffled);
  CHECK(order({.seed = 1}) != shuffled);
  CHECK(order({.epoch = 1}) != shuffled);
  CHECK(order({.seed = 1}) != order({.epoch = 1}));
}

TEST_CASE("pixels are divided by 255, and other inputs are left alone") {
  const auto gathered = [](DType dtype) {
    return all_inputs({tensor({0, 51, 255}, dtype).unsqueeze(0), tensor({1}, DType::u8)});
  };
  CHECK(gathered(DType::u8).to_vector<float>() == std::vector<float>{0, 0.2F, 1});
  CHECK(numbers(gathered(DType::f64)) == Numbers{0, 51, 255});
  CHECK(gathered(DType::f64).dtype() == DType::f32);
  CHECK(gathered(DType::i64).dtype() == DType::i64);
}

TEST_CASE("inputs may lie in memory in any order") {
  const Tensor inputs = randn({3, 4, 5, 6}).permute({2, 3, 0, 1}).slice(1, 0, 6, 2);
  CHECK(equal(all_inputs({inputs, arange(5)}), inputs));
}

TEST_CASE("a subset of a subset counts within it") {
  const Dataset part =
      numbered(10).subset(std::vector<Index>{9, 7, 5, 3}).subset(std::vector<Index>{3, 0});
  CHECK(numbers(part.targets()) == Numbers{3, 9});
  CHECK(numbers(all_inputs(part)) == Numbers{3, 9});
  CHECK_THROWS_WITH(part.subset(std::vector<Index>{2}), mentions("no sample 2"));
  CHECK_THROWS_WITH(Dataset(zeros({3, 2}), arange(4)), mentions("[3, 2]") && mentions("[4]"));
}

TEST_CASE("a split takes the same share of each class, and loses no row") {
  const Dataset data(arange(1000).to(DType::f32).unsqueeze(1), arange(1000) >= 900);
  const Split split = hold_out(data, 0.2);
  CHECK(split.held_out.size() == 200);
  CHECK(split.held_out.targets().sum().item() == 20);
  CHECK(split.kept.size() == 800);
  CHECK(distinct_samples(cat({all_inputs(split.kept), all_inputs(split.held_out)})).size() == 1000);
}

TEST_CASE("a split depends on neither the seed nor the order of the rows") {
  const Dataset data(randn({200, 3}), randint(0, 4, {200}));
  const auto expected = distinct_samples(all_inputs(hold_out(data, 0.25).held_out));
  manual_seed(99);
  const Dataset shuffled = data.subset(randperm(200).to_vector<Index>());
  CHECK(distinct_samples(all_inputs(hold_out(shuffled, 0.25).held_out)) == expected);
}

TEST_CASE("duplicates stay on one side, even with different targets") {
  manual_seed(1);
  const Tensor inputs = randint(0, 12, {600, 2}).to(DType::f32);
  const bool has_labels = GENERATE(true, false);
  const Split split = hold_out({inputs, has_labels ? randint(0, 3, {600}) : randn({600})}, 0.2);
  CHECK(distinct_samples(all_inputs(split.kept)).size() +
            distinct_samples(all_inputs(split.held_out)).size() ==
        distinct_samples(inputs).size());
  CHECK_THAT(split.held_out.size(), WithinAbs(120, 12));
}

TEST_CASE("where there are few inputs, each side gets its share of each") {
  const Tensor kinds = arange(8).unsqueeze(1).expand({8, 50}).reshape({400, 1});
  const bool has_labels = GENERATE(true, false);
  const Tensor targets = has_labels ? (kinds.flatten() >= 4).to(DType::i64) : randn({400});
  const Dataset data(kinds.to(DType::f32), targets);
  const Dataset held_out = hold_out(data, 0.2).held_out;
  for (Index kind = 0; kind < 8; ++kind) {
    CHECK_THAT((all_inputs(held_out) == kind).sum().item(), WithinAbs(10, 1));
  }
  const Dataset shuffled = data.subset(randperm(400).to_vector<Index>());
  CHECK_THAT(hold_out(shuffled, 0.2).held_out.targets().to(DType::f64).sum().item(),
             WithinAbs(held_out.targets().to(DType::f64).sum().item(), 1e-9));
}

TEST_CASE("one common input is shared out, while the copies of the others stay together") {
  const Tensor once = randn({100, 2});
  const Split split = hold_out({cat({once, zeros({200, 2}), once, once}), zeros({500})}, 0.2);
  CHECK_THAT((all_inputs(split.held_out) == 0).all(1).sum().item(), WithinAbs(40, 12));
  CHECK(distinct_samples(all_inputs(split.kept)).size() +
            distinct_samples(all_inputs(split.held_out)).size() ==
        100 + 2);
}

TEST_CASE("an impossible split is an error") {
  CHECK_THROWS_WITH(hold_out(numbered(10), 1), mentions("between 0 and 1"));
  CHECK_THROWS_WITH(hold_out({ones({5, 2}), zeros({5})}, 0.2), mentions("too much alike"));
}

TEST_CASE("normalisation is fitted to each channel of the rows that it is given") {
  // Two images of two channels, and a third that is not for training.
  const Tensor images = tensor({1, 1, 7, 7, 5, 5, 7, 7, 9, 3, 8, 7}, DType::f32);
  const Dataset data(images.reshape({3, 2, 1, 2}), arange(3));
  const Normalization fitted = fit_normalization(data.subset(std::vector<Index>{0, 1}));
  CHECK(fitted.mean == Numbers{3, 7});
  CHECK(fitted.deviation == Numbers{2, INFINITY});
  CHECK(numbers(all_inputs(data.normalized(fitted))) ==
        Numbers{-1, -1, 0, 0, 1, 1, 0, 0, 3, 0, 0, 0});
  CHECK(numbers(all_inputs(data)) == numbers(images));

  CHECK_THROWS_WITH(data.normalized({{0}, {1}}), mentions("[2, 1, 2]"));
  CHECK_THROWS_WITH(data.normalized({{0, 0}, {1, 0}}), mentions("positive"));
}

TEST_CASE("a feature that differs only by rounding is 0, whatever new samples hold") {
  const Tensor noisy = GENERATE(tensor({0.3, 0.1 + 0.2, 0.3}, DType::f64),
                                tensor({0.3F, std::nextafter(0.3F, 1.0F), 0.3F}));
  const Normalization fitted = fit_normalization({noisy.unsqueeze(1), zeros({3})});
  const Dataset others(tensor({0.30001, 2000.0}).unsqueeze(1), zeros({2}));
  CHECK(numbers(all_inputs(others.normalized(fitted))) == Numbers{0, 0});
}

TEST_CASE("normalisation keeps its digits far from zero") {
  const Tensor timestamps = (1'000'000'000 + arange(1001)).to(GENERATE(DType::f64, DType::i64));
  const Dataset data(timestamps.unsqueeze(1), zeros({1001}));
  const Normalization fitted = fit_normalization(data);
  const double deviation = std::sqrt((1001.0 * 1001 - 1) / 12);
  CHECK(fitted.mean[0] == 1e9 + 500);
  CHECK_THAT(fitted.deviation[0], WithinRel(deviation, 1e-12));
  CHECK_THAT(all_inputs(data.normalized(fitted))[501].item(), WithinRel(1 / deviation, 1e-6));
}

TEST_CASE("flipping mirrors all channels of about half of the images") {
  const Tensor image = tensor({1, 2, 3, 4, 5, 6}, DType::f32).reshape({1, 2, 1, 3});
  const Tensor rows = image.expand({400, 2, 1, 3});
  const Tensor channels_last = rows.permute({0, 2, 3, 1}).contiguous().permute({0, 3, 1, 2});
  for (const Tensor& images : {rows, channels_last}) {
    const Tensor seen = all_inputs({images, arange(400)}, {.flip = true});
    CHECK(distinct_samples(seen) == std::set<Numbers>{{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}});
    CHECK_THAT((seen.flatten(1).select(1, 0) == 1).sum().item(), WithinAbs(200, 50));
  }
}

TEST_CASE("cropping gives every shift within the padding, filled with zeros") {
  const Tensor image = tensor({1, 2, 3, 4}, DType::f32).reshape({1, 1, 2, 2});
  const Dataset data(image.expand({300, 1, 2, 2}), arange(300));
  const std::set<Numbers> shifts{{0, 0, 0, 1}, {0, 0, 1, 2}, {0, 0, 2, 0},  //
                                 {0, 1, 0, 3}, {1, 2, 3, 4}, {2, 0, 4, 0},  //
                                 {0, 3, 0, 0}, {3, 4, 0, 0}, {4, 0, 0, 0}};
  CHECK(distinct_samples(all_inputs(data, {.crop_padding = 1})) == shifts);
  CHECK(distinct_samples(all_inputs(data, {.crop_padding = 2})).size() == shifts.size() + 1);
  CHECK_THROWS_WITH(all_inputs(numbered(3), {.flip = true}), mentions("need images"));
}

TEST_CASE("each batch of each epoch is augmented anew") {
  const Dataset data(randn({1, 1, 4, 4}).expand({64, 1, 4, 4}), arange(64));
  const auto batch = [&](Index epoch, Index position) {
    const BatchOptions options{
        .size = 32, .shuffle = false, .epoch = epoch, .augmentation = {.crop_padding = 1}};
    return Batches(data, options)[position].inputs;
  };
  CHECK(equal(batch(0, 0), batch(0, 0)));
  CHECK_FALSE(equal(batch(0, 0), batch(0, 1)));
  CHECK_FALSE(equal(batch(0, 0), batch(1, 0)));
}

TEST_CASE("a fingerprint notices any change to the data") {
  const Tensor inputs = tensor({1.0, 2.0, 3.0, 4.0}).reshape({2, 2});
  const Dataset data(inputs, arange(2));
  const std::set<std::uint64_t> fingerprints{data.fingerprint(),
                                             Dataset(inputs.transpose(), arange(2)).fingerprint(),
                                             Dataset(inputs.unsqueeze(1), arange(2)).fingerprint(),
                                             Dataset(inputs, 1 - arange(2)).fingerprint(),
                                             data.subset(std::vector<Index>{1, 0}).fingerprint(),
                                             data.normalized({{0, 0}, {1, 2}}).fingerprint()};
  CHECK(fingerprints.size() == 6);
  CHECK(Dataset(inputs.clone(), arange(2)).fingerprint() == data.fingerprint());
}
