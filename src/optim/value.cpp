// A value's memory, and its lines. value_arithmetic.cpp has its operations.
#include "gradus/optim/value.hpp"

#include "gradus/optim/worksheet.hpp"
#include "optim/pass.hpp"

namespace gradus::optim {

Value::Value(std::span<const Tensor> parts) : value(NAN), cell_(pool::make_shared<detail::Cell>()) {
  throw_unless(!parts.empty(), "a Value needs at least one tensor");
  for (const Tensor& part : parts) {
    throw_unless(is_floating(part.dtype()), "a Value must be f32 or f64, but it is ", part.dtype());
    cell_->parts.push_back(part.array());
  }
  cell_->is_borrowed = true;
}

Value Value::taking(std::span<Array> parts) {
  Value taken(NAN);
  taken.cell_ = pool::make_shared<detail::Cell>();
  taken.cell_->parts.assign(std::move_iterator(parts.begin()), std::move_iterator(parts.end()));
  return taken;
}

Value& Value::operator=(const Value& other) {
  if (this == &other) {
    return *this;
  }
  value = other.value;
  cell_ = other.cell_;
  factor_ = other.factor_;
  if (shadows_.empty()) {
    shadows_ = std::vector(other.shadows_);
    std::ranges::for_each(shadows_, &Traced::unbind, &Shadow::number);
    return *this;
  }
  for (std::size_t i = 0; i < shadows_.size(); ++i) {
    auto& [number, spot] = shadows_[i];
    const std::size_t lines = spot.lines->size();
    number = other.shadows_.empty() ? Traced(seen_from(spot)) : other.shadows_[i].number;
    if (spot.lines->size() > lines && !is_number()) {
      describe_in(spot.lines->back(), spot);
    }
  }
  return *this;
}

Value named(const char* name, const Value& a) {
  if (a.shadows_.empty()) {
    return a;
  }
  Value variable;
  for (const Value::Shadow& shadow : a.shadows_) {
    variable.shadows_.push_back({Traced(), shadow.spot});
    variable.shadows_.back().number.bind(name, *shadow.spot.lines);
  }
  variable = a;
  return variable;
}

Value Value::as_result_of(const char* function, std::initializer_list<Value> operands) const {
  Value result = *this;
  result.shadows_.clear();
  const auto* const traced =
      std::ranges::find_if(operands, [](const Value& v) { return !v.shadows_.empty(); });
  for (std::size_t i = 0; traced != operands.end() && i < traced->shadows_.size(); ++i) {
    const Spot& spot = traced->shadows_[i].spot;
    std::vector<Traced> arguments;
    for (const Value& operand : operands) {
      arguments.push_back(operand.shadow(i, spot));
    }
    result.shadows_.push_back({Traced::of_tensors(seen_from(spot), function, arguments), spot});
  }
  return result;
}

Traced Value::shadow(std::size_t i, const Spot& spot) const {
  return shadows_.empty() ? Traced(seen_from(spot)) : shadows_[i].number;
}

// One number to stand for the value: the followed element if it has one, and otherwise its norm.
double Value::seen_from(const Spot& spot) const {
  if (is_number()) {
    return value;
  }
  if (numel() != spot.elements) {
    return std::sqrt(detail::sum_of_products({cell_, factor_}, {cell_, factor_}));
  }
  Index position = spot.position;
  const Array* part = detail::parts_of(*cell_).data();
  for (; position >= part->numel(); ++part) {
    position -= part->numel();
  }
  return factor_ * element_at(*part, position);
}

void Value::describe_in(TraceLine& line, const Spot& spot) const {
  line.shape = shape();
  line.is_norm = numel() != spot.elements;
  if (line.is_norm) {
    line.value = seen_from(spot);
    line.numbers.clear();
  }
  if (numel() <= Worksheet::most_shown) {
    for (const Tensor& part : parts()) {
      std::ranges::copy(part.to_vector<double>(), std::back_inserter(line.elements));
    }
  }
}

double Value::number() const {
  throw_unless(is_number(), "a rule can compare only numbers; for elements, use if_positive");
  return value;
}

Index Value::numel() const {
  return shape().product();
}

Shape Value::shape() const {
  if (is_number()) {
    return {};
  }
  const detail::Parts& parts = detail::shapes_of(*cell_);
  Index total = 0;
  for (const Array& part : parts) {
    total += part.numel();
  }
  return parts.size() == 1 ? parts[0].shape() : Shape{total};
}

Index Value::size(Index axis) const {
  return shape()[resolve_axis("size", axis, shape())];
}

std::vector<Tensor> Value::parts() const {
  if (is_number()) {
    return {Operand(value).tensor()};
  }
  const std::shared_ptr<detail::Cell> cell = factor_ == 1 ? cell_ : owned().cell_;
  const detail::Parts& arrays = detail::parts_of(*cell);
  return {arrays.begin(), arrays.end()};
}

Tensor Value::tensor() const {
  const std::vector<Tensor> all = parts();
  throw_unless(all.size() == 1, "this operation takes one tensor, but the rule sees ", all.size());
  return all[0];
}

Worksheet::Worksheet(const Optimizer& optimizer, std::span<const Tensor> parameters, Index t) {
  for (const auto& element : optimizer.followed()) {
    Index elements = 0;
    std::optional<Index> position;
    for (const Tensor& parameter : parameters) {
      position = parameter.is_same(element->parameter) ? elements + element->position : position;
      elements += parameter.numel();
    }
    if (position) {
      spots_.push_back({&element->lines, *position, elements});
      element->t = t > 0 ? t : element->t;
    }
  }
}

void Worksheet::bind(std::string_view name, Value& value) const {
  value.shadows_.clear();
  for (const Value::Spot& spot : spots_) {
    value.shadows_.push_back({Traced(value.seen_from(spot)), spot});
    value.shadows_.back().number.bind(std::string(name), *spot.lines);
  }
}

}  // namespace gradus::optim
