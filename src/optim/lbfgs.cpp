#include "gradus/optim/lbfgs.hpp"

#include <cmath>

#include "gradus/optim/parameters.hpp"
#include "optim/line_search.hpp"

namespace gradus::optim {
namespace {

constexpr double least_curvature = 1e-10;

// A longer history would bury the explanation, which then gives the two loops one line.
constexpr std::size_t most_explained_pairs = 5;

double largest(const Value& values) {
  const Tensor all = values.tensor();
  return std::max(all.max().item(), -all.min().item());
}

}  // namespace

Lbfgs::Lbfgs(const std::vector<Tensor>& parameters, const Options& options) : options_(options) {
  OptionTable(Options::name, options_).validate();
  add_parameters(parameters, options.lr);
}

void Lbfgs::add_group(const std::vector<Tensor>& parameters, std::string_view /*changes*/) {
  add_parameters(parameters, options_.lr);  // throws, as it has one group
}

std::string Lbfgs::describe(std::size_t /*group*/) const {
  Options options = options_;
  return OptionTable(Options::name, options).text();
}

// Only a pair along which the loss curves upwards keeps the Hessian's estimate positive definite.
void Lbfgs::remember(const Value& g, const Worksheet& sheet) {
  const Value s = named("s", sheet.variable("last_move", Value(last_move_)));
  const Value y = named("y", g - sheet.variable("last_g", Value(last_gradient_)));
  if (const Value curvature = named("curvature", dot(s, y)); curvature > least_curvature) {
    if (std::ssize(history_) >= options_.history_size) {
      history_.erase(history_.begin());
    }
    history_.push_back({last_move_, y.tensor(), curvature.value});
  }
}

// Minus the estimated inverse Hessian, times the gradient. Pair 1 is the oldest.
Value Lbfgs::two_loops(const Value& g, const Worksheet& sheet) const {
  struct Pair {
    Value s, y, curvature, share;
  };
  std::vector<Pair> pairs;
  pairs.reserve(history_.size());
  for (const auto& [s, y, curvature] : history_) {
    const auto variable = [&](const char* name, const Value& value) {
      return sheet.variable(concat_text(name, pairs.size() + 1), value);
    };
    pairs.push_back({variable("s", Value(s)), variable("y", Value(y)),
                     variable("curvature", curvature), variable("share", 0)});
  }
  Value q = named("q", -g);
  for (auto pair = pairs.rbegin(); pair != pairs.rend(); ++pair) {
    pair->share = dot(pair->s, q) / pair->curvature;
    q = q - pair->share * pair->y;
  }
  if (!pairs.empty()) {
    q = q * pairs.back().curvature / dot(pairs.back().y, pairs.back().y);
  }
  for (const auto& [s, y, curvature, share] : pairs) {
    q = q + (share - dot(y, q) / curvature) * s;
  }
  return q;
}

Value Lbfgs::direction(const Value& g, const Worksheet& sheet) const {
  if (history_.size() <= most_explained_pairs) {
    return two_loops(g, sheet);
  }
  return two_loops(Value(g.tensor()), {}).as_result_of("two_loops", {g});
}

Tensor Lbfgs::update_with(const Closure& closure) {
  Tensor first_loss = closure();
  LinePoint here{.loss = first_loss.item(), .gradient = gradients_to_vector(parameters())};
  const Index most_evaluations =
      options_.max_eval > 0 ? options_.max_eval : options_.max_iter * 5 / 4;
  Index evaluations = 1;

  const Worksheet sheet(*this, parameters());
  const Value lr = sheet.variable("lr", this->lr());
  Value x = sheet.variable("x", Value(parameters_to_vector(parameters())));
  Value g = sheet.variable("g", Value(here.gradient));
  for (Index iteration = 1; largest(g) > options_.tolerance_grad; ++iteration) {
    const bool is_first = !last_move_.defined();
    if (!is_first) {
      remember(g, sheet);
    }
    const Value d = named("d", direction(g, sheet));
    // With no curvature to go by, the first move is a cautious one.
    Value length = named("length", is_first ? lr * min(1, 1 / sum(abs(g))) : lr);
    const LinePoint start{0, here.loss, dot(g, d).value, here.gradient};
    last_gradient_ = here.gradient;
    last_move_ = (length * d).tensor();
    if (start.slope > -options_.tolerance_change) {
      break;
    }

    const auto evaluate = [&](double distance) {
      vector_to_parameters((x + distance * d).tensor(), parameters());
      ++evaluations;
      const double loss = closure().item();
      const Tensor gradient = gradients_to_vector(parameters());
      return LinePoint{distance, loss, dot(Value(gradient), d).value, gradient};
    };
    const bool is_last = iteration == options_.max_iter;
    if (options_.strong_wolfe) {
      here = strong_wolfe_search(
          evaluate, start, length.value,
          {most_evaluations - evaluations, options_.tolerance_change / largest(d)});
      length = Value(here.t).as_result_of("line_search", {x, d, length});
      last_move_ = (length * d).tensor();
    } else if (!is_last) {
      here = evaluate(length.value);
    }
    x = x + length * d;
    vector_to_parameters(x.tensor(), parameters());
    const bool stalled = largest(Value(last_move_)) <= options_.tolerance_change ||
                         std::abs(here.loss - start.loss) < options_.tolerance_change;
    if (is_last || stalled || evaluations >= most_evaluations) {
      break;
    }
    g = Value(here.gradient).as_result_of("gradient_at", {x});
  }
  return first_loss;
}

TensorMap Lbfgs::rule_state() const {
  if (!last_move_.defined()) {
    return {};
  }
  TensorMap state{{"last_move", last_move_}, {"last_gradient", last_gradient_}};
  for (std::size_t i = 0; i < history_.size(); ++i) {
    state.emplace(concat_text("s.", i), history_[i].s);
    state.emplace(concat_text("y.", i), history_[i].y);
  }
  return state;
}

void Lbfgs::load_rule_state(const TensorMap& state) {
  const auto blank = [&] { return parameters_to_vector(parameters()); };
  Lbfgs loaded(parameters(), options_);
  if (!state.empty()) {
    loaded.last_move_ = blank();
    loaded.last_gradient_ = blank();
    while (state.contains(concat_text("s.", loaded.history_.size()))) {
      loaded.history_.push_back({blank(), blank()});
    }
  }
  copy_tensors("the saved state is not that of this optimizer", state, loaded.rule_state());
  history_ = loaded.history_;
  for (auto& [s, y, curvature] : history_) {
    curvature = dot(Value(s), Value(y)).value;
  }
  last_move_ = loaded.last_move_;
  last_gradient_ = loaded.last_gradient_;
}

}  // namespace gradus::optim
