#pragma once

#include <map>

#include "autograd/observer.hpp"
#include "gradus/autograd/capture.hpp"

namespace gradus {

// One run of a function on sealed arrays, as a graph. Its ops work out shapes and no values, and
// whatever tries to read a value fails, so nothing that varies can pass for a constant.
class Recording final : public OpObserver {
 public:
  ~Recording() override;

  CapturedGraph of(const TensorFunction& function, const std::vector<Tensor>& samples);

  // Whether something still holds a value of this run, and has not written over it since.
  bool has_left_a_value_behind() const;

 private:
  struct Known {
    Index position;
    std::weak_ptr<Storage> storage;  // so that no other storage can take its address
  };

  // What a sealed storage holds now.
  struct Contents {
    std::weak_ptr<Storage> storage;
    Index value;    // of the graph, that fills all of it
    Dims order;     // in which that value lies
    Index version;  // of the storage
    bool was_constant = false;
  };

  bool captures() const override { return true; }
  Op::Outputs run(Op& op, std::span<const Tensor> inputs) override;
  void edit(const Array& target, const Array& values) override;

  Index position_of(const Array& array, std::string_view user);
  Contents& contents_of(const Array& array, std::string_view user);
  Index add_varying(const Array& array);
  Index add_value(CapturedGraph::Value value);
  Index add_call(std::shared_ptr<const Op> op, std::vector<Index> inputs,
                 CapturedGraph::Value output);
  Index remember(const Array& array, Index position);

  CapturedGraph graph_;
  std::map<std::vector<Index>, Known> known_;  // by the array's identity
  std::map<const Storage*, Contents> sealed_;
};

[[noreturn]] void refuse_state(std::string_view symptom);

}  // namespace gradus
