#include "optim/pass.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "gradus/optim/active_loop.hpp"
#include "gradus/runtime/parallel.hpp"
#include "optim/state_arrays.hpp"

namespace gradus::optim::detail {
namespace {

constexpr Index block_size = 512;
constexpr Index task_size = 8192;
constexpr Index no_cell = -1;

// A number is its factor times this, so that every loop takes arrays alone.
template <class T>
alignas(pool::alignment) constexpr std::array<T, block_size> ones = [] {
  std::array<T, block_size> filled{};
  filled.fill(1);
  return filled;
}();

// In as many running sums as keep the widest adders busy.
template <class Sum, class T>
Sum sum_of_block(const T* a, const T* b, Index size) {
  constexpr Index lanes = 256 / sizeof(Sum);
  std::array<Sum, lanes> sums{};
  Index first = 0;
  for (; first + lanes <= size; first += lanes) {
#pragma omp simd
    for (Index i = 0; i < lanes; ++i) {
      sums[i] += static_cast<Sum>(a[first + i]) * static_cast<Sum>(b[first + i]);
    }
  }
#pragma GCC unroll 8
  for (Index half = lanes / 2; half > 0; half /= 2) {
#pragma omp simd
    for (Index i = 0; i < half; ++i) {
      sums[i] += sums[i + half];
    }
  }
  Sum total = sums[0];
  for (; first < size; ++first) {
    total += static_cast<Sum>(a[first]) * static_cast<Sum>(b[first]);
  }
  return total;
}

// A block is added up in its own type, unless its products overflow or vanish there.
template <class T>
void add_products(const Block& block) {
  constexpr T least_trusted =
      std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon() * block_size;
  const auto* a = static_cast<const T*>(block.operands[0]);
  const auto* b = static_cast<const T*>(block.operands[1]);
  run_with_active_isa([&] {
    const T quick = sum_of_block<T>(a, b, block.size);
    const bool is_trusted = std::abs(quick) >= least_trusted && std::isfinite(quick);
    *static_cast<double*>(block.result) +=
        is_trusted ? quick : sum_of_block<double>(a, b, block.size);
  });
}

bool have_same_shapes(const Parts& a, const Parts& b) {
  return std::ranges::equal(a, b, {}, &Array::shape, &Array::shape);
}

// All cells of a pass have the shapes, types and layouts of its first.
class Pass {
 public:
  const Parts& model() const { return places_.front().cell->parts; }

  // The result goes to `result`, or with none, to the sum.
  void add(Loops loops, const Terms& operands, const std::shared_ptr<Cell>& result) {
    make_room_for(operands);
    Instruction instruction{loops};
    for (std::size_t i = 0; i < most_operands; ++i) {
      instruction.operands[i] = operands[i].cell ? place_of(operands[i].cell) : no_cell;
      instruction.factors[i] = operands[i].factor;
    }
    instruction.result = result ? enter(result) : no_cell;
    instructions_.push_back(instruction);
  }

  bool ends_with(const Cell& result) const {
    return result.place >= 0 && result.place == instructions_.back().result;
  }

  // Returns the sum.
  double run() {
    if (places_.empty()) {
      return 0;
    }
    Pass pass = std::exchange(*this, {});
    pass.find_room_for_results();
    return pass.run_tasks();
  }

 private:
  struct Instruction {
    Loops loops;
    std::array<Index, most_operands> operands = {};
    std::array<double, most_operands> factors = {};
    Index result = no_cell;
  };

  struct Place {
    std::shared_ptr<Cell> cell;
    Index last_use;         // the instruction
    Index scratch = -1;     // the block that holds a result which nobody keeps
    bool is_spare = false;  // nobody needs its memory after its last use
  };

  struct Task {
    std::size_t part;
    Index first;
    double sum = 0;
  };

  void make_room_for(const Terms& operands) {
    const Parts* shapes = nullptr;
    for (const Term& operand : operands) {
      if (operand.cell) {
        const Parts& own = shapes_of(*operand.cell);
        if (shapes != nullptr && !have_same_shapes(own, *shapes)) {
          throw_error("a rule's line joins tensors of different shapes: ", shapes->front().shape(),
                      " and ", own.front().shape());
        }
        shapes = &own;
      }
    }
    if (!places_.empty() && shapes != nullptr && !have_same_shapes(*shapes, model())) {
      run();
    }
  }

  Index enter(const std::shared_ptr<Cell>& cell) {
    places_.push_back({cell, std::ssize(instructions_)});
    return cell->place = std::ssize(places_) - 1;
  }

  Index place_of(const std::shared_ptr<Cell>& cell) {
    if (cell->place >= 0) {
      places_[cell->place].last_use = std::ssize(instructions_);
      return cell->place;
    }
    for (std::size_t i = 0; i < cell->parts.size(); ++i) {
      Array& part = cell->parts[i];
      part = places_.empty() ? part.dense() : laid_out_like(part, model()[i]);
    }
    return enter(cell);
  }

  // As in `m = beta * m + g`, a result takes the memory of an operand that is done with.
  Parts memory_for(Index instruction) {
    for (Place& place : places_) {
      if (place.is_spare && place.last_use <= instruction) {
        place.is_spare = false;
        return place.cell->parts;
      }
    }
    Parts parts;
    std::ranges::transform(model(), std::back_inserter(parts), Array::empty_like);
    return parts;
  }

  void find_room_for_results() {
    for (Place& place : places_) {
      const Parts& parts = place.cell->parts;
      place.cell->place = no_cell;
      place.is_spare = place.cell.use_count() == 1 && !place.cell->is_borrowed && !parts.empty() &&
                       std::ranges::all_of(parts, &Array::is_exclusive);
    }
    pool::Vector<Index> busy_until;  // for each block of scratch
    for (Index i = 0; i < std::ssize(instructions_); ++i) {
      if (instructions_[i].result == no_cell) {
        continue;
      }
      Place& place = places_[instructions_[i].result];
      if (place.cell.use_count() == 1) {
        place.scratch = std::ranges::find_if(busy_until, [&](Index use) { return use <= i; }) -
                        busy_until.begin();
        scratch_blocks_ = std::max(scratch_blocks_, place.scratch + 1);
        busy_until.resize(scratch_blocks_);
        busy_until[place.scratch] = place.last_use;
      } else if (place.cell->parts.empty()) {
        place.cell->parts = memory_for(i);
      }
    }
  }

  double run_tasks() const {
    pool::Vector<Task> tasks;
    Index elements = 0;
    for (std::size_t part = 0; part < model().size(); ++part) {
      for (Index first = 0; first < model()[part].numel(); first += task_size) {
        tasks.push_back({part, first});
      }
      elements += model()[part].numel();
    }
    const Index cost = std::ssize(places_) * elements / std::max<Index>(std::ssize(tasks), 1);
    parallel_for(std::ssize(tasks), cost, [&](Index i) {
      with_float_type(model()[tasks[i].part].dtype(), [&]<class T>(T) { run_task<T>(tasks[i]); });
    });
    return std::accumulate(tasks.begin(), tasks.end(), 0.0,
                           [](double total, const Task& task) { return total + task.sum; });
  }

  template <class T>
  void run_task(Task& task) const {
    const Array scratch = Array::empty({scratch_blocks_, block_size}, dtype_of<T>());
    pool::Vector<T*> addresses;
    addresses.reserve(places_.size());
    for (const Place& place : places_) {
      addresses.push_back(place.scratch >= 0 ? scratch.data<T>() + place.scratch * block_size
                                             : place.cell->parts[task.part].data<T>() + task.first);
    }
    for (Index left = std::min(task_size, model()[task.part].numel() - task.first); left > 0;) {
      const Index size = std::min(left, block_size);
      for (const auto& [loops, operands, factors, result] : instructions_) {
        Block block{size, &task.sum, {}, factors.data()};
        block.result = result == no_cell ? block.result : addresses[result];
        for (std::size_t i = 0; i < most_operands; ++i) {
          block.operands[i] = operands[i] == no_cell ? ones<T>.data() : addresses[operands[i]];
        }
        (std::is_same_v<T, float> ? loops.f32 : loops.f64)(block);
      }
      for (std::size_t i = 0; i < places_.size(); ++i) {
        addresses[i] += places_[i].scratch >= 0 ? 0 : size;
      }
      left -= size;
    }
  }

  pool::Vector<Place> places_;
  pool::Vector<Instruction> instructions_;
  Index scratch_blocks_ = 0;
};

Pass& pass() {
  thread_local Pass waiting;
  return waiting;
}

}  // namespace

std::shared_ptr<Cell> defer(Loops loops, const Terms& operands) {
  auto result = pool::make_shared<Cell>();
  pass().add(loops, operands, result);
  return result;
}

void compute_into(const Parts& targets, Loops copying, const Term& source) {
  // The pass, the value and the term hold the cell. With no other holder, it needs no copy.
  const bool is_fresh =
      source.factor == 1 && source.cell.use_count() == 3 && pass().ends_with(*source.cell);
  const std::shared_ptr<Cell> result = is_fresh ? source.cell : defer(copying, {source});
  const bool fits = have_same_shapes(targets, pass().model());
  const bool is_direct = fits && std::ranges::equal(targets, pass().model(), is_laid_out_like);
  if (is_direct) {
    result->parts = targets;
    result->is_borrowed = true;
  }
  pass().run();
  throw_unless(fits, "a rule's x must keep its shape, ", targets.front().shape(),
               ", but it has become ", result->parts.front().shape());
  for (std::size_t i = 0; !is_direct && i < targets.size(); ++i) {
    targets[i].copy_from(result->parts[i]);
  }
}

double sum_of_products(Term a, Term b) {
  pass().add({add_products<float>, add_products<double>}, {a, b}, nullptr);
  a.cell = b.cell = nullptr;
  return a.factor * pass().run() * b.factor;
}

void finish_pass() {
  pass().run();
}

const Parts& parts_of(const Cell& cell) {
  if (cell.place >= 0) {
    pass().run();
  }
  return cell.parts;
}

const Parts& shapes_of(const Cell& cell) {
  return cell.parts.empty() ? pass().model() : cell.parts;
}

}  // namespace gradus::optim::detail
