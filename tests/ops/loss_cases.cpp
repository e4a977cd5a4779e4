#include "gradus/ops/create.hpp"
#include "gradus/ops/losses.hpp"
#include "ops/family.hpp"

namespace gradus::testing {
namespace {

using Loss = std::function<Tensor(Inputs, Reduction)>;

// A loss under each of the three reductions. `call` is PyTorch's, without its closing bracket.
void add_loss(Family& add, const std::string& name, const std::string& call,
              const std::vector<Input>& inputs, const Loss& loss) {
  const auto variant = [&](const std::string& word, Reduction reduction) {
    add(reduction == Reduction::mean ? name : name + "/" + word,
        call + ", reduction='" + word + "')", inputs, [=](Inputs x) { return loss(x, reduction); });
  };
  variant("mean", Reduction::mean);
  variant("sum", Reduction::sum);
  variant("none", Reduction::none);
}

// PyTorch has no gradient for a loss's weights, so they are made here and are no inputs.
Tensor weights(const Tensor& scores) {
  return linspace(0.5, 2, scores.size(1), scores.dtype());
}
constexpr auto torch_weights = "torch.linspace(0.5, 2, x[0].size(1), dtype=x[0].dtype)";

void add_class_losses(Family& add) {
  const std::vector<Input> labelled{"n c", below('c', "n")};
  const std::vector<Input> soft{"n c", probability("n c")};
  const std::string weighted = concat_text("(*x, weight=", torch_weights);
  const Loss plain = [](Inputs x, Reduction reduction) {
    return cross_entropy(x[0], x[1], {.reduction = reduction});
  };
  const Loss with_all_options = [](Inputs x, Reduction reduction) {
    return cross_entropy(x[0], x[1], {weights(x[0]), 0.1, reduction});
  };
  const std::string all_options = "F.cross_entropy" + weighted + ", label_smoothing=0.1";

  add_loss(add, "cross_entropy", "F.cross_entropy(*x", labelled, plain);
  add_loss(add, "cross_entropy/soft", "F.cross_entropy(*x", soft, plain);
  add_loss(add, "cross_entropy/pixels", "F.cross_entropy(*x", {"n c 2 2", below('c', "n 2 2")},
           plain);
  add_loss(add, "cross_entropy/smoothing", "F.cross_entropy(*x, label_smoothing=0.1", labelled,
           [](Inputs x, Reduction reduction) {
             return cross_entropy(x[0], x[1], {.label_smoothing = 0.1, .reduction = reduction});
           });
  add_loss(add, "cross_entropy/weights", "F.cross_entropy" + weighted, labelled,
           [](Inputs x, Reduction reduction) {
             return cross_entropy(x[0], x[1], {.weight = weights(x[0]), .reduction = reduction});
           });
  add_loss(add, "cross_entropy/all_options", all_options, labelled, with_all_options);
  add_loss(add, "cross_entropy/soft_all_options", all_options, soft, with_all_options);
  add("cross_entropy/one_sample", "F.cross_entropy(*x)", {"nc", below('c', "")},
      [](Inputs x) { return cross_entropy(x[0], x[1]); });
  add_loss(add, "nll_loss", "F.nll_loss(*x", labelled, [](Inputs x, Reduction reduction) {
    return nll_loss(x[0], x[1], {.reduction = reduction});
  });
  add_loss(add, "nll_loss/weights", "F.nll_loss" + weighted, labelled,
           [](Inputs x, Reduction reduction) {
             return nll_loss(x[0], x[1], {.weight = weights(x[0]), .reduction = reduction});
           });
}

void add_elementwise_losses(Family& add) {
  const std::vector<Input> logits{"n c", probability("n c")};
  const std::vector<Input> pair{"n c", "n c"};
  add_loss(add, "binary_cross_entropy", "F.binary_cross_entropy(*x",
           {probability("n c"), probability("n c")}, [](Inputs x, Reduction reduction) {
             return binary_cross_entropy(x[0], x[1], reduction);
           });
  add_loss(add, "binary_cross_entropy_with_logits", "F.binary_cross_entropy_with_logits(*x", logits,
           [](Inputs x, Reduction reduction) {
             return binary_cross_entropy_with_logits(x[0], x[1], reduction);
           });
  add_loss(add, "binary_cross_entropy_with_logits/weights",
           concat_text("F.binary_cross_entropy_with_logits(*x, pos_weight=", torch_weights), logits,
           [](Inputs x, Reduction reduction) {
             return binary_cross_entropy_with_logits(x[0], x[1], reduction, weights(x[0]));
           });
  add_loss(add, "mse_loss", "F.mse_loss(*x", pair,
           [](Inputs x, Reduction reduction) { return mse_loss(x[0], x[1], reduction); });
  add_loss(add, "l1_loss", "F.l1_loss(*x", pair,
           [](Inputs x, Reduction reduction) { return l1_loss(x[0], x[1], reduction); });
  add_loss(add, "huber_loss", "F.huber_loss(*x", pair,
           [](Inputs x, Reduction reduction) { return huber_loss(x[0], x[1], reduction); });
  add_loss(add, "huber_loss/delta", "F.huber_loss(*x, delta=0.4", pair,
           [](Inputs x, Reduction reduction) { return huber_loss(x[0], x[1], reduction, 0.4); });
}

}  // namespace

void add_loss_cases(std::vector<OpCase>& table) {
  Family add(table, {{'n', 2, 4, 128, 2048}, {'c', 3, 5, 16, 512}});
  add_class_losses(add);
  add_elementwise_losses(add);
}

}  // namespace gradus::testing
