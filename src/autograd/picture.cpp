#include "gradus/autograd/picture.hpp"

#include <cmath>
#include <numeric>

#include "autograd/backward.hpp"
#include "autograd/observer.hpp"

namespace gradus {
namespace {

class EveryGradient final : public BackwardPass {
 public:
  bool wants(const Node& /*node*/) const override { return true; }

  std::map<const Node*, Tensor> gradients;

 private:
  bool looks_at(const Node& /*node*/) const override { return true; }

  bool receive(Node& node, const Tensor& gradient) override {
    gradients[&node] = gradient;
    return !node.is_leaf();
  }
};

// A few numbers themselves, and of more the shape and the norm.
std::string summary_of(const Tensor& tensor) {
  constexpr Index most_shown = 4;
  constexpr int digits = 4;
  if (!tensor.defined()) {
    return "";
  }
  const std::vector<double> values = tensor.to_vector<double>();
  if (tensor.numel() > most_shown) {
    const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
    return concat_text("of ", tensor.shape(), ", norm ", rounded_text(std::sqrt(squares), digits));
  }
  std::vector<std::string> numbers(values.size());
  std::ranges::transform(values, numbers.begin(), [](double x) { return rounded_text(x, digits); });
  return join_text(numbers);
}

using ValuesByOp = std::map<const Op*, std::vector<std::string>>;

// A history drops the values that no derivative reads, so each op's inputs are noted as it runs.
class InputNotes final : public OpObserver {
 public:
  explicit InputNotes(ValuesByOp& notes) : notes_(notes) {}

 private:
  Op::Outputs run(Op& op, std::span<const Tensor> inputs) override {
    std::vector<std::string>& values = notes_[&op] = {};
    std::ranges::transform(inputs, std::back_inserter(values), summary_of);
    return op.forward(inputs);
  }

  ValuesByOp& notes_;
};

// The labels are HTML.
std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    const bool is_markup = letter == '<' || letter == '>' || letter == '&' || letter == '\\';
    safe += is_markup ? concat_text("&#", static_cast<int>(letter), ";") : std::string(1, letter);
  }
  return safe;
}

std::string box(const Node& node, std::string_view title, const std::string& value,
                const Tensor& gradient) {
  std::string label = concat_text("<b>", escaped(title), "</b>");
  if (!value.empty()) {
    label += "<br/>value " + value;
  }
  if (gradient.defined()) {
    label += "<br/><font color=\"#b34700\">gradient " + summary_of(gradient) + "</font>";
  }
  return concat_text("[label=<", label, ">, fillcolor=\"", node.is_leaf() ? "#d6e9f8" : "#f4f5f7",
                     "\"]");
}

}  // namespace

std::string draw_history(const std::function<Tensor()>& function,
                         const std::vector<std::pair<std::string, Tensor>>& names) {
  ValuesByOp noted;
  const Tensor result = [&] {
    const InputNotes notes(noted);
    return function();
  }();
  throw_unless(result.requires_grad() && result.numel() == 1,
               "draw_history: the result must have a history and one element, but it has ",
               result.requires_grad() ? "the shape " + to_text(result.shape()) : "no history");
  const NoGrad no_grad;
  EveryGradient pass;
  pass.run(result, Array::full(result.shape(), 1, result.dtype()));

  const std::vector<const Node*> nodes = history_of(*result.node());
  const auto input_of = [&](const Node& node, std::size_t i) {
    const std::vector<std::string>& inputs = noted[node.op.get()];
    return node.position < 0 && i < inputs.size() ? inputs[i] : "";
  };
  std::map<const Node*, std::string> values{{result.node().get(), summary_of(result)}};
  for (const Node* node : nodes) {
    for (std::size_t i = 0; i < node->inputs.size(); ++i) {
      std::string& value = values[node->inputs[i].node.get()];
      value = value.empty() ? input_of(*node, i) : value;
    }
  }
  std::map<const Node*, std::string> titles;
  for (const auto& [name, tensor] : names) {
    titles[tensor.node().get()] = name;
  }

  std::string text =
      "digraph history {\n  rankdir=LR; bgcolor=white; nodesep=0.2; ranksep=0.35\n"
      "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=12]\n";
  std::map<const Node*, std::size_t> numbers;
  for (const Node* node : nodes) {
    const std::size_t number = numbers.emplace(node, numbers.size()).first->second;
    const std::string made_by =
        node->position < 0 ? node->name : concat_text("output ", node->position);
    const std::string title = titles.contains(node) ? titles[node] : made_by;
    text += concat_text("  n", number, " ", box(*node, title, values[node], pass.gradients[node]),
                        "\n");
    for (std::size_t i = 0; i < node->inputs.size(); ++i) {
      const Node::Input& input = node->inputs[i];
      if (input.node != nullptr) {
        text += concat_text("  n", numbers[input.node.get()], " -> n", number, "\n");
      } else if (!input_of(*node, i).empty()) {
        const std::string constant = concat_text("c", number, "_", i);
        text += concat_text("  ", constant, " [shape=plain, style=solid, label=\" ",
                            input_of(*node, i), " \"]\n", "  ", constant, " -> n", number, "\n");
      }
    }
  }
  return text + "}\n";
}

}  // namespace gradus
