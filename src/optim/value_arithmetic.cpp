// Each operation is one generic lambda. With `Real<double>` it computes a number, with `Real<T>` it
// is the body of a vectorised loop, and with `Traced` it writes its formula.
#include <functional>

#include "gradus/optim/active_loop.hpp"
#include "gradus/optim/real.hpp"
#include "gradus/optim/value.hpp"
#include "optim/pass.hpp"

namespace gradus::optim {
namespace {

using detail::Term;

template <class T, class Operation, std::size_t... Operand>
void run_block(const detail::Block& block) {
  detail::run_with_active_isa([&] {
    const std::array factors{Real<T>(block.factors[Operand])...};
    const std::array operands{static_cast<const T*>(block.operands[Operand])...};
    auto* const result = static_cast<T*>(block.result);
    const Index size = block.size;
#pragma omp simd
    for (Index i = 0; i < size; ++i) {
      result[i] = Operation()(factors[Operand] * Real<T>::of(operands[Operand][i])...).value;
    }
  });
}

template <class Operation, std::size_t... Operand>
constexpr detail::Loops loops_of(std::index_sequence<Operand...> /*operands*/) {
  return {run_block<float, Operation, Operand...>, run_block<double, Operation, Operand...>};
}

constexpr detail::Loops copying = loops_of<std::identity>(std::index_sequence<0>());

}  // namespace

struct Arithmetic {
  static Term term(const Value& a) { return {a.cell_, a.is_number() ? a.value : a.factor_}; }

  static Value from(Term term) {
    Value result(term.cell ? NAN : term.factor);
    result.factor_ = term.cell ? term.factor : 1;
    result.cell_ = std::move(term.cell);
    return result;
  }

  template <class Operation, class... Values>
  static Term compute(const Operation& operation, const Values&... operands) {
    if ((operands.is_number() && ...)) {
      return {nullptr, operation(Real<double>(operands.value)...).value};
    }
    return {detail::defer(loops_of<Operation>(std::index_sequence_for<Values...>()),
                          {term(operands)...})};
  }

  // The result, with the formula that `operation` writes.
  template <class Operation, class... Values>
  static Value shown(Term computed, const Operation& operation, const Values&... operands) {
    Value result = from(std::move(computed));
    const auto* shadows =
        std::max({&operands.shadows_...}, [](auto* a, auto* b) { return a->size() < b->size(); });
    for (std::size_t i = 0; i < shadows->size(); ++i) {
      const Value::Spot& spot = (*shadows)[i].spot;
      result.shadows_.push_back({operation(operands.shadow(i, spot)...), spot});
    }
    return result;
  }

  template <class Operation, class... Values>
  static Value map(const Operation& operation, const Values&... operands) {
    return shown(compute(operation, operands...), operation, operands...);
  }

  // a + b or a - b. Adding 0, as a rule with no weight decay does, takes no operation.
  static Term add(const Value& a, double sign, const Value& b) {
    Term first = term(a);
    Term second{b.cell_, sign * term(b).factor};
    if (first.cell && second.factor == 0) {
      return first;
    }
    return compute(std::plus(), a, from(std::move(second)));
  }

  static double dot(Term a, Term b) {
    return a.cell || b.cell ? detail::sum_of_products(std::move(a), std::move(b))
                            : a.factor * b.factor;
  }

  // It lets go of the cell, so that an operand which is only summed need never be stored.
  static Term release(Value& a) {
    Term released = term(a);
    a.cell_ = nullptr;
    return released;
  }

  static double total(Value& a) { return dot(release(a), {}); }

  static double total_of_squares(Value& a) {
    Term copy = term(a);
    return dot(std::move(copy), release(a));
  }
};

Value Value::owned() const {
  if (is_number() || (factor_ == 1 && !cell_->is_borrowed)) {
    return Arithmetic::from(Arithmetic::term(*this));
  }
  return Arithmetic::from({detail::defer(copying, {Arithmetic::term(*this)})});
}

void Value::write_to(std::span<const Tensor> targets) const {
  detail::Parts arrays;
  std::ranges::transform(targets, std::back_inserter(arrays), &Tensor::array);
  if (!is_number()) {
    detail::compute_into(arrays, copying, Arithmetic::term(*this));
  }
  for (const Array& array : arrays) {
    if (is_number()) {
      detail::finish_pass();  // it may read them
      array.fill(value);
    }
    array.mark_changed();
  }
}

Value operator+(const Value& a, const Value& b) {
  return Arithmetic::shown(Arithmetic::add(a, 1, b), std::plus(), a, b);
}

Value operator-(const Value& a, const Value& b) {
  return Arithmetic::shown(Arithmetic::add(a, -1, b), std::minus(), a, b);
}

Value operator*(const Value& a, const Value& b) {
  if (!a.is_number() && !b.is_number()) {
    return Arithmetic::map(std::multiplies(), a, b);
  }
  const double factor = Arithmetic::term(a).factor * Arithmetic::term(b).factor;
  return Arithmetic::shown({a.is_number() ? b.cell_ : a.cell_, factor}, std::multiplies(), a, b);
}

Value operator/(const Value& a, const Value& b) {
  if (!b.is_number()) {
    return Arithmetic::map(std::divides(), a, b);
  }
  return Arithmetic::shown({a.cell_, Arithmetic::term(a).factor / b.value}, std::divides(), a, b);
}

Value operator-(const Value& a) {
  return Arithmetic::shown({a.cell_, -Arithmetic::term(a).factor}, std::negate(), a);
}

Value abs(const Value& a) {
  return Arithmetic::map([](auto x) { return abs(x); }, a);
}

Value sign(const Value& a) {
  return Arithmetic::map([](auto x) { return sign(x); }, a);
}

Value sqrt(const Value& a) {
  return Arithmetic::map([](auto x) { return sqrt(x); }, a);
}

Value exp(const Value& a) {
  return Arithmetic::map([](auto x) { return exp(x); }, a);
}

Value log(const Value& a) {
  return Arithmetic::map([](auto x) { return log(x); }, a);
}

Value sin(const Value& a) {
  return Arithmetic::map([](auto x) { return sin(x); }, a);
}

Value cos(const Value& a) {
  return Arithmetic::map([](auto x) { return cos(x); }, a);
}

Value tan(const Value& a) {
  return Arithmetic::map([](auto x) { return tan(x); }, a);
}

Value atan(const Value& a) {
  return Arithmetic::map([](auto x) { return atan(x); }, a);
}

Value tanh(const Value& a) {
  return Arithmetic::map([](auto x) { return tanh(x); }, a);
}

Value pow(const Value& base, const Value& exponent) {
  const auto power = [](auto x, auto y) { return pow(x, y); };
  const Term result = exponent.value == 2 ? Arithmetic::compute(std::multiplies(), base, base)
                                          : Arithmetic::compute(power, base, exponent);
  return Arithmetic::shown(result, power, base, exponent);
}

Value max(const Value& a, const Value& b) {
  return Arithmetic::map([](auto x, auto y) { return max(x, y); }, a, b);
}

Value min(const Value& a, const Value& b) {
  return Arithmetic::map([](auto x, auto y) { return min(x, y); }, a, b);
}

Value if_positive(const Value& test, const Value& a, const Value& b) {
  const auto choose = [](auto z, auto x, auto y) { return if_positive(z, x, y); };
  const Term result = test.is_number() ? Arithmetic::term(test.value > 0 ? a : b)
                                       : Arithmetic::compute(choose, test, a, b);
  return Arithmetic::shown(result, choose, test, a, b);
}

Value sum(Value a) {
  return Value(Arithmetic::total(a)).as_result_of("sum", {a});
}

Value mean(Value a) {
  const auto count = static_cast<double>(a.numel());
  return Value(Arithmetic::total(a) / count).as_result_of("mean", {a});
}

Value dot(const Value& a, const Value& b) {
  return Value(Arithmetic::dot(Arithmetic::term(a), Arithmetic::term(b)))
      .as_result_of("dot", {a, b});
}

Value norm(Value a) {
  return Value(std::sqrt(Arithmetic::total_of_squares(a))).as_result_of("norm", {a});
}

Value rms(Value a) {
  const auto count = static_cast<double>(a.numel());
  return Value(std::sqrt(Arithmetic::total_of_squares(a) / count)).as_result_of("rms", {a});
}

}  // namespace gradus::optim
