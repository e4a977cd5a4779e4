#include "lab/teaching/walker.hpp"

#include <utility>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/optim/lbfgs.hpp"

namespace gradus::lab {
namespace {

Tensor row_of(std::array<double, 2> numbers) {
  return tensor(std::vector(numbers.begin(), numbers.end()), {1, 2});
}

Tensor losses_at(const Formula& formula, const Tensor& points) {
  return formula(points.select(1, 0), points.select(1, 1));
}

}  // namespace

std::vector<Slope> slopes_at(const Formula& formula, const std::vector<Point>& points) {
  std::vector<double> coordinates;
  for (const Point& point : points) {
    coordinates.insert(coordinates.end(), {point.x, point.y});
  }
  const Tensor rows = tensor(coordinates).reshape({-1, 2}).requires_grad_();
  const Tensor losses = losses_at(formula, rows);
  losses.sum().backward();
  const std::vector<double> gradients = rows.grad().to_vector<double>();
  std::vector<Slope> slopes;
  for (const double loss : losses.to_vector<double>()) {
    const std::size_t i = 2 * slopes.size();
    slopes.push_back({loss, {gradients[i], gradients[i + 1]}});
  }
  return slopes;
}

Slope slope_at_start(const Surface& surface) {
  const auto [loss, gradient] = slopes_at(parse_formula(surface.formula), {surface.start})[0];
  throw_unless(std::isfinite(loss + gradient[0] + gradient[1]), "at the start (", surface.start.x,
               ", ", surface.start.y, ") the function is ", loss, " and its gradient (",
               gradient[0], ", ", gradient[1], "); choose a start where both are finite");
  return {loss, gradient};
}

Walker::Walker(const std::string& optimizer, Formula formula, Point start, Index steps,
               optim::Suggestions suggestions)
    : formula_(std::move(formula)), parameter_(row_of({start.x, start.y}).requires_grad_()) {
  if (Spec::parse(optimizer).name == optim::LbfgsOptions::name) {  // a step is then one move
    suggestions.insert({{"max_iter", 1}, {"max_eval", 25}, {"strong_wolfe", 1}});
  }
  optimizer_ = optim::make(optimizer, {parameter_}, {steps, 1}, std::move(suggestions));
}

Point Walker::point() const {
  return {optim::element_at(parameter_.array(), 0), optim::element_at(parameter_.array(), 1)};
}

std::vector<Move> Walker::step(const Slope& here, std::array<double, 2> noise, int explained) {
  parameter_.set_grad(row_of({here.gradient[0] + noise[0], here.gradient[1] + noise[1]}));
  std::vector<std::shared_ptr<optim::Followed>> followed;
  std::vector<Move> moves;
  for (int axis = 0; axis < explained; ++axis) {
    optimizer_->follow(followed.emplace_back(std::make_shared<optim::Followed>(parameter_, axis)));
    moves.push_back({state_at(*optimizer_, *followed.back())});
  }

  // The first evaluation is at hand. For any other, the noise tilts the function about this point.
  bool is_first = true;
  optimizer_->step([&, from = point()] {
    if (std::exchange(is_first, false)) {
      return Operand(here.loss).tensor();
    }
    parameter_.zero_grad();
    const Tensor tilt = row_of(noise) * (parameter_ - row_of({from.x, from.y}));
    Tensor loss = losses_at(formula_, parameter_).sum() + tilt.sum();
    loss.backward();
    return loss;
  });

  for (int axis = 0; axis < explained; ++axis) {
    moves[axis].explained = explain_step(*optimizer_, *followed[axis]);
  }
  return moves;
}

std::vector<std::string> slot_names_of(const optim::Optimizer& optimizer) {
  std::vector<std::string> names;
  std::ranges::transform(optimizer.slots_of(0), std::back_inserter(names), &optim::Slot::name);
  return names;
}

}  // namespace gradus::lab
