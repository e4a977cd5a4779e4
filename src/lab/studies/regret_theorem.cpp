#include "lab/studies/regret_theorem.hpp"

#include <cmath>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/math.hpp"
#include "gradus/optim/registry.hpp"

namespace gradus::lab {
namespace {

constexpr double squared_diameter = BoxProblem::diameter * BoxProblem::diameter;
constexpr double squared_gradient_bound = BoxProblem::gradient_bound * BoxProblem::gradient_bound;

// The least of v + xi2 exp(-xi1 v) over v >= 0. Its slope at 0 is 1 - xi1 xi2.
double least_sc_adagrad_denominator(double xi1, double xi2) {
  return xi1 * xi2 <= 1 ? xi2 : (std::log(xi1 * xi2) + 1) / xi1;
}

}  // namespace

RegretTheorem::RegretTheorem(const std::string& rule)
    : name_(Spec::parse(rule).name),
      rule_(optim::make_rule(rule, {1, 1})),
      v_(zeros({BoxProblem::dimensions}, DType::f64)) {
  const bool is_sc = name_ == "sc-adagrad" || name_ == "sc-rmsprop";
  throw_unless(is_sc || name_ == "adagrad" || name_ == "rmsprop-variant",
               "there are bounds for adagrad, rmsprop-variant, sc-adagrad and sc-rmsprop, but not "
               "for ",
               name_);
  gamma_ = name_ == "rmsprop-variant" || name_ == "sc-rmsprop" ? option("gamma") : 1;
  throw_unless(option("weight_decay") == 0, name_, ": its bound needs weight_decay = 0");
  throw_unless(!is_sc || option("lr") >= least_sc_rate(gamma_), name_,
               ": its bound needs lr of at least ", least_sc_rate(gamma_));
  // The damping must also never grow. That always holds, since t v never falls.
  throw_unless(name_ != "sc-rmsprop" || option("xi2") <= 1, name_,
               ": its bound needs xi2 of at most 1");
}

std::string RegretTheorem::citation() const {
  if (name_ == "sc-adagrad") {
    return option("xi1") == 0 ? "Theorem 3.1" : "Corollary 3.1";
  }
  if (name_ == "sc-rmsprop") {
    return "Theorem 4.2";
  }
  return name_ == "adagrad" ? "Theorem 2.1" : "Theorem 4.1";
}

void RegretTheorem::observe(const Tensor& x, const Tensor& g, const Tensor& best_points) {
  const double b = 1 - gamma_ / ++t_;
  v_ = b * v_ + (1 - b) * square(g);
  if (name_ != "sc-rmsprop") {
    return;
  }
  const double lr = option("lr");
  const Tensor delta = damping();
  const Tensor denominator = t_ * v_ + delta;
  const Tensor damping_weight = square(x - best_points) / lr - lr / (gamma_ * denominator);
  const bool is_first = t_ == 1;
  first_damping_ = is_first ? delta : first_damping_;
  least_denominator_ = is_first ? denominator : minimum(least_denominator_, denominator);
  least_damping_weight_ =
      is_first ? damping_weight : minimum(least_damping_weight_, damping_weight);
}

double RegretTheorem::bound(Index horizon) const {
  if (name_ == "sc-rmsprop") {
    return sc_rmsprop_bound(horizon).sum().item();
  }
  return (name_ == "sc-adagrad" ? sc_adagrad_bound() : root_bound()).sum().item();
}

Tensor RegretTheorem::damping() const {
  return option("xi2") * exp(-option("xi1") * t_ * v_);
}

// Theorem 4.1. At gamma = 1 it is Theorem 2.1, with the damping added.
Tensor RegretTheorem::root_bound() const {
  const double lr = option("lr");
  const double delta = option(name_ == "adagrad" ? "eps" : "delta");
  return (squared_diameter / (2 * lr) + lr * (2 - gamma_) / gamma_) * (sqrt(t_ * v_) + delta);
}

// Corollary 3.1. At xi1 = 0 it is Theorem 3.1's bound for a constant damping. It departs from the
// printed corollary in two places, where that does not follow from the theorem: see studies.md.
Tensor RegretTheorem::sc_adagrad_bound() const {
  const double lr = option("lr");
  const double xi1 = option("xi1");
  const double xi2 = option("xi2");
  const double log_of_least_first_damping = std::log(xi2) - xi1 * squared_gradient_bound;
  return squared_diameter * xi2 / (2 * lr) +
         lr / 2 * (log(t_ * v_ + damping()) - log_of_least_first_damping) +
         lr / 2 * (xi2 - damping()) / least_sc_adagrad_denominator(xi1, xi2);
}

// Theorem 4.2, term by term.
Tensor RegretTheorem::sc_rmsprop_bound(Index horizon) const {
  const double lr = option("lr");
  return squared_diameter * first_damping_ / (2 * lr) +
         lr / (2 * gamma_) * log((t_ * v_ + damping()) / first_damping_) +
         least_damping_weight_[horizon] * (damping() - first_damping_) / 2 +
         lr / (2 * gamma_) * (1 - gamma_) * (1 + std::log(t_)) / least_denominator_;
}

}  // namespace gradus::lab
