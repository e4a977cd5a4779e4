#pragma once

#include "gradus/optim/rules/adamw.hpp"
#include "gradus/optim/tensor_optimizer.hpp"

namespace gradus::optim {

/// AdamW's own lines, with its default betas, for the parameters that a matrix rule leaves out.
inline void adamw_step(const TensorStep& step, const Value& lr, const Value& weight_decay, Value& x,
                       const Value& g, Value& m, Value& v) {
  const AdamWRule<Value> adamw{.lr = lr, .weight_decay = weight_decay};
  Value unused;
  adamw.update({step.t, step.number})(x, g, m, v, unused);
}

}  // namespace gradus::optim
