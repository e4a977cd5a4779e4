#pragma once

#include <mutex>

#include "gradus/autograd/apply.hpp"

namespace gradus {

// Notices an edit to an array without keeping its memory alive.
class EditStamp {
 public:
  EditStamp() = default;
  explicit EditStamp(const Array& array)
      : storage_(array.storage()), version_(array.storage()->version) {}

  bool is_outdated() const {
    const std::shared_ptr<Storage> storage = storage_.lock();
    return storage != nullptr && is_older_than(*storage);
  }

  bool is_older_than(const Storage& storage) const { return storage.version != version_; }

  bool is_of(const Array& array) const {
    return !storage_.owner_before(array.storage()) && !array.storage().owner_before(storage_);
  }

 private:
  std::weak_ptr<Storage> storage_;
  Index version_ = 0;
};

// A tensor's place in the history. Edges point from results to inputs, so a history lives exactly
// as long as one of its results does.
//
// An op with several outputs has a node that belongs to no tensor. Each output has one more, whose
// only input is that node.
struct Node {
  struct Value {
    // Locking the stamp is slow, and a value that is kept needs none.
    bool has_changed() const {
      return kept.defined() ? stamp.is_older_than(*kept.array().storage()) : stamp.is_outdated();
    }

    // As by a module's `to`, which gives each handle of a parameter other values.
    bool was_replaced() const { return kept.defined() && !stamp.is_of(kept.array()); }

    EditStamp stamp;
    Tensor kept;  // undefined unless the derivative reads it
  };

  struct Input : Value {
    std::shared_ptr<Node> node;  // null if that input needs no gradient
  };

  struct Output : Value {
    Shape shape;
    DType dtype;
  };

  // With no op, it is a leaf.
  explicit Node(std::shared_ptr<const Op> made_by = nullptr);
  ~Node();
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  bool is_leaf() const { return rank < 0; }

  // Nodes are numbered as they are made, and a leaf's number is negated. So a node's rank is
  // above those of all its inputs.
  Index rank;

  const char* name;
  std::shared_ptr<const Op> op;  // null once a backward pass has freed it
  pool::Vector<Input> inputs;
  Output output;                 // a kept one has no history, or the node would own itself
  pool::Vector<Output> several;  // in the place of `output`
  Index position = -1;           // among its input's several outputs, if it is one of them

  // Leaves keep their gradient, laid out like their values so that optimizers read both in step.
  bool keeps_grad = false;
  Dims grad_order;
  Tensor grad;
  bool abandoned = false;  // by its leaf, so that nobody could read a gradient left here
  std::mutex grad_lock;    // several threads may run backward through one model
};

constexpr bool includes(Keep kept, Keep part) {
  return (kept | part) == kept;
}

constexpr Keep keep_input(std::size_t position) {
  constexpr Keep first_two[] = {Keep::first_input, Keep::second_input};
  return position < 2 ? first_two[position] : Keep::later_inputs;
}

// The nodes from `start` back, less the ops below the rank `lowest`. Each follows its inputs.
std::vector<const Node*> history_of(const Node& start, Index lowest = 0);

// One output of an op with several, with its history.
Tensor one_of_several(const std::shared_ptr<Node>& shared, Index position, const Array& values);

// Turns the recording of history on or off, on the calling thread, while it exists.
class GradMode {
 public:
  explicit GradMode(bool enabled);
  ~GradMode();
  GradMode(const GradMode&) = delete;
  GradMode& operator=(const GradMode&) = delete;

 private:
  bool was_enabled_;
};

}  // namespace gradus
