#include "lab/studies/curvature_meter.hpp"

#include <cmath>

#include "gradus/nn/summary.hpp"
#include "gradus/optim/elementwise.hpp"
#include "gradus/optim/explained_step.hpp"

namespace gradus::lab {
namespace {

nn::Sequential make_twin(const Setup& setup) {
  const RandomState before = random_state();  // the run's dropout goes on from here
  nn::Sequential twin = setup.make_model(0);
  random_state() = before;
  twin.to(DType::f64);
  return twin;
}

// The same for every seed, so that runs can be compared.
Dataset fixed_rows(const Dataset& train, Index count) {
  std::vector<Index> positions = RandomStream().permutation(train.size());
  positions.resize(std::min(count, train.size()));
  return train.subset(positions);
}

}  // namespace

CurvatureMeter::CurvatureMeter(const CurvatureOptions& options, const Setup& setup,
                               const nn::Module& model, const optim::Optimizer& optimizer)
    : model_(model),
      optimizer_(optimizer),
      twin_(make_twin(setup)),
      rows_(fixed_rows(setup.train, options.rows)),
      loss_(setup.fit.loss),
      last_epoch_(setup.fit.epochs),
      log_{options} {
  options.lanczos.check(nn::parameter_count(model));
  log_.options.rows = rows_.size();
}

void CurvatureMeter::start(const OutputFolder& folder, bool resumes, Observer& observer) {
  if (resumes) {
    log_.read(folder);
  } else {
    end_epoch(0, folder, observer);
  }
}

void CurvatureMeter::end_epoch(Index epoch, const OutputFolder& folder, Observer& observer) {
  if (epoch % log_.options.every != 0 && epoch != last_epoch_) {
    return;
  }
  copy_tensors("the model has changed its shape", model_.state_dict(), twin_.state_dict());
  CurvatureRecord record{epoch, optimizer_.steps_taken(), optimizer_.lp_norm(0)};
  const auto stoppable_loss = [&](const Tensor& output, const Tensor& target) {
    throw_unless(!observer.wants_to_stop(), "the run is stopping");
    return loss_(output, target);
  };
  try {
    Hessian hessian(twin_, rows_, stoppable_loss);
    record.spectrum = estimate_spectrum(hessian, log_.options.lanczos);
  } catch (const Error& error) {  // an instrument must not end the run
    return observer.note(concat_text("epoch ", epoch, ": no curvature; ", error.what()));
  }
  observer.note(concat_text("epoch ", epoch, ": Hessian eigenvalues from ",
                            rounded_text(record.spectrum.smallest().value, 4), " to ",
                            rounded_text(record.spectrum.largest().value, 4)));
  std::erase_if(log_.records, [&](const CurvatureRecord& old) { return old.epoch >= epoch; });
  log_.records.push_back(record);
  log_.write(folder);
}

CurvatureLog CurvatureMeter::log() const {
  CurvatureLog log = log_;
  std::erase_if(log.records,
                [&](const CurvatureRecord& old) { return old.step > optimizer_.steps_taken(); });
  return log;
}

}  // namespace gradus::lab
