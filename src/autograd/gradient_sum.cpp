#include "autograd/gradient_sum.hpp"

#include "array/map.hpp"
#include "array/reduce.hpp"

namespace gradus {
namespace {

struct AddGradients {
  static constexpr const char* name = "add";
  static constexpr Keep keeps = Keep::nothing;

  static Array forward(const Array& a, const Array& b) {
    return map_elements(name, Arithmetic::add, a.dtype(), {&a, &b});
  }

  static void derivative(Backward& pass) {
    pass.add(0, pass.dy());
    pass.add(1, pass.dy());
  }
};

// Zeros, with each input added to its slice.
struct Unslice {
  static constexpr const char* name = "unslice";
  static constexpr Keep keeps = Keep::nothing;

  Array forward(std::span<const Tensor> terms) const {
    Array total = Array::full(whole, 0, terms[0].dtype());
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const auto [axis, start, count, step] = slices[i];
      const Array place = total.slice(axis, start, count, step);
      if (i == 0) {
        place.copy_from(terms[i].array());
      } else {
        add_in_place(place, terms[i].array());
      }
    }
    return total;
  }

  void derivative(Backward& pass) const {
    for (std::size_t i = 0; i < slices.size(); ++i) {
      const auto [axis, start, count, step] = slices[i];
      pass.add(i, pass.dy().slice(axis, start, start + count * step, step));
    }
  }

  Shape whole;
  pool::Vector<SliceOf> slices;
};

struct SumTo {
  static constexpr const char* name = "sum_to";
  static constexpr Keep keeps = Keep::nothing;

  Array forward(const Array& x) const {
    return (x.shape() == shape ? x : fold_to_shape(Fold::sum, x, shape)).to(dtype);
  }

  static Tensor derivative(Backward& pass) { return pass.dy().expand(pass.input_shape(0)); }

  Shape shape;
  DType dtype;
};

}  // namespace

void add_in_place(const Array& total, const Array& term) {
  map_into(total, Arithmetic::add, total.dtype(), {&total, &term});
}

Tensor sum_to(const Tensor& gradient, const Shape& shape, DType dtype) {
  const bool fits = gradient.shape() == shape && gradient.dtype() == dtype;
  if (fits && (is_grad_enabled() || !gradient.requires_grad())) {
    return gradient;
  }
  return apply_op(SumTo{shape, dtype}, {gradient});
}

void GradientSum::add(const Tensor& term) {
  if (!total_.defined()) {
    total_ = term;
  } else if (!is_grad_enabled() && is_unshared(total_) && total_.array().is_dense()) {
    add_in_place(total_.array(), term.array());
  } else {
    total_ = apply_op(AddGradients(), {total_, term});
  }
}

void GradientSum::add(const Shape& whole, const SliceOf& slice, const Tensor& term) {
  slices_.push_back(slice);
  slice_terms_.push_back(term);
  waiting_elements_ += term.numel();
  if (waiting_elements_ >= whole.product()) {
    add_waiting_slices(whole);
  }
}

Tensor GradientSum::take(const Shape& whole) {
  if (!slices_.empty()) {
    add_waiting_slices(whole);
  }
  return std::move(total_);
}

void GradientSum::add_waiting_slices(const Shape& whole) {
  add(apply_op(Unslice{whole, std::exchange(slices_, {})}, slice_terms_));
  slice_terms_.clear();
  waiting_elements_ = 0;
}

}  // namespace gradus
