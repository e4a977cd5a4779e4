// The Gradus side of the benchmark. It answers each line of JSON on its input with one.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <numeric>

#include "bench/workloads.hpp"
#include "gradus/gradus.hpp"
#include "ops/cases.hpp"

namespace gradus::bench {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

class Worker {
 public:
  Json answer(const Json& request) {
    const std::string question = request.at("ask");
    if (question == "time") {
      return time(request.at("job"), request.at("seconds"));
    }
    if (question == "words") {
      return nn::layer_words(request.at("model").get<std::string>());
    }
    if (question == "inputs") {
      return export_inputs(request.at("job"));
    }
    return catalogue();
  }

 private:
  // The median of as many repetitions as fit in `budget` seconds, and the memory that they hold.
  Json time(const Json& job, double budget) {
    if (job != job_) {
      work_ = nullptr;
      work_ = prepare(job);
      pool::trim();
      job_ = job;
      work_();
    }
    std::vector<double> times;
    for (const Clock::time_point start = Clock::now();
         times.size() < 2 || seconds_since(start) < budget;) {
      const Clock::time_point before = Clock::now();
      work_();
      times.push_back(seconds_since(before));
    }
    std::sort(times.begin(), times.end());
    return {{"seconds", times[(times.size() - 1) / 2]},
            {"mean", std::reduce(times.begin(), times.end()) / static_cast<double>(times.size())},
            {"bytes", pool::usage().in_use + pool::usage().idle}};
  }

  // Saves an op's inputs for the peer, and returns their strides.
  static Json export_inputs(const Json& job) {
    TensorMap tensors;
    Json strides = Json::array();
    for (const Tensor& input : op_inputs(job)) {
      tensors.emplace(to_text(tensors.size()), input);
      strides.push_back(std::vector<Index>(input.strides().begin(), input.strides().end()));
    }
    save_tensors(job.at("path"), tensors);
    return strides;
  }

  static Json catalogue() {
    Json all{
        {"version", concat_text("Gradus on ", active_isa(), ", ", get_num_threads(), " threads")},
        {"threads", get_num_threads()}};
    for (const testing::OpCase& op : testing::op_cases()) {
      all["ops"][op.name] = op.torch;
    }
    for (const HelpEntry& rule : optim::optimizer_help()) {
      all["rules"][rule.name] =
          optim::make_sample(rule.name)->traits().sees == optim::Sees::elements;
    }
    return all;
  }

  Json job_;
  Work work_;
};

}  // namespace
}  // namespace gradus::bench

int main() {
  gradus::bench::Worker worker;
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << worker.answer(nlohmann::json::parse(line)) << std::endl;
  }
}
