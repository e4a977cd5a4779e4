#pragma once

namespace gradus::optim {

/// Looks on at training, and changes nothing. `fit` calls those in its options. In your own loop:
///
///     loss.backward();
///     probe.before_clipping();  // only if you clip
///     clip_grad_norm(parameters, 1);
///     probe.before_step();
///     optimizer.step();
///     probe.after_step();
///
/// Some rules compute several gradients a step. `fit` tells a probe only of the first.
class Probe {
 public:
  virtual ~Probe() = default;

  virtual void before_clipping() {}
  virtual void before_step() {}
  virtual void after_step() {}
};

}  // namespace gradus::optim
