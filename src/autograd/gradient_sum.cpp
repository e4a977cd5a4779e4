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

Tensor part_of(Tensor whole, const GradientPlace& place) {
  for (auto view = place.views.rbegin(); view != place.views.rend(); ++view) {
    whole = detail::apply_for_one((*view)->copy_if_primitive(), {&whole, 1});
  }
  const auto [axis, start, count, step] = place.slice;
  return whole.slice(axis, start, start + count * step, step);
}

// Zeros, with each input added to its place.
struct Unslice {
  static constexpr const char* name = "unslice";
  static constexpr Keep keeps = Keep::nothing;

  Array forward(std::span<const Tensor> terms) const {
    const Tensor total = Array::full(whole, 0, terms[0].dtype());
    part_of(total, places[0]).array().copy_from(terms[0].array());
    for (std::size_t i = 1; i < terms.size(); ++i) {
      add_in_place(part_of(total, places[i]).array(), terms[i].array());
    }
    return total.array();
  }

  void derivative(Backward& pass) const {
    for (std::size_t i = 0; i < places.size(); ++i) {
      pass.add(i, part_of(pass.dy(), places[i]));
    }
  }

  Shape whole;
  pool::Vector<GradientPlace> places;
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

void GradientSum::add(const Shape& whole, GradientPlace place, const Tensor& term) {
  places_.push_back(std::move(place));
  parts_.push_back(term);
  waiting_elements_ += term.numel();
  if (waiting_elements_ >= whole.product()) {
    add_waiting_parts(whole);
  }
}

void GradientSum::hand_parts_to(GradientSum& base, const Shape& whole,
                                const std::shared_ptr<const Op>& view) {
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    places_[i].views.push_back(view);
    base.add(whole, std::move(places_[i]), parts_[i]);
  }
}

Tensor GradientSum::take(const Shape& whole) {
  if (!parts_.empty()) {
    add_waiting_parts(whole);
  }
  return std::move(total_);
}

void GradientSum::add_waiting_parts(const Shape& whole) {
  add(apply_op(Unslice{whole, std::exchange(places_, {})}, parts_));
  parts_.clear();
  waiting_elements_ = 0;
}

}  // namespace gradus
