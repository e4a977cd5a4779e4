#pragma once

#include <memory>
#include <string>

#include "gradus/lab/regret_bounds.hpp"
#include "gradus/optim/rule_contract.hpp"

namespace gradus::lab {

// The least rate that the logarithmic bounds allow in the box. SC-Adagrad's gamma is 1.
constexpr double least_sc_rate(double gamma) {
  constexpr double g = BoxProblem::gradient_bound;
  return (2 - gamma) * g * g / (2 * BoxProblem::mu);
}

// A bound of Mukkamala and Hein (2017), for the points and gradients of whichever rule plays.
class RegretTheorem {
 public:
  // The theorem about this rule. It throws unless the options meet the theorem's conditions.
  explicit RegretTheorem(const std::string& rule);

  std::string rule() const { return rule_->options().text(); }
  std::string citation() const;

  // One round: the point played, and its gradient. `best_points` is [horizons, dimensions], and
  // holds x* for each T at which the bound will be asked for.
  void observe(const Tensor& x, const Tensor& g, const Tensor& best_points);

  // On the regret so far, whose x* is row `horizon` of `best_points`.
  double bound(Index horizon) const;

 private:
  // Each gives the bound's share of every coordinate.
  Tensor root_bound() const;
  Tensor sc_adagrad_bound() const;
  Tensor sc_rmsprop_bound(Index horizon) const;

  double option(std::string_view name) const { return rule_->options().value(name); }
  Tensor damping() const;

  std::string name_;
  std::unique_ptr<optim::Rule> rule_;
  double gamma_ = 1;
  double t_ = 0;
  Tensor v_;  // with gamma = 1 it is the mean of the squares, and t v is Adagrad's sum of them

  // What Theorem 4.2 needs from the rounds before the last.
  Tensor first_damping_;
  Tensor least_denominator_;
  Tensor least_damping_weight_;  // [horizons, dimensions]
};

}  // namespace gradus::lab
