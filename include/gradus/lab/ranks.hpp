#pragma once

#include <optional>

#include "gradus/train/replicas.hpp"

namespace gradus::lab {

/// The processes that `mpirun` or `srun` started, or this one alone. It starts and ends MPI, so a
/// program makes only one. Its calls may come from any thread, but must not overlap.
///
/// When an error destroys it, it leaves MPI unfinished. The launcher then ends the other ranks as
/// this one exits, where they would otherwise wait for it for ever.
class Ranks final : public Replicas {
 public:
  /// Throws under a launcher if MPI cannot join its processes, or Gradus was built without MPI.
  Ranks();
  ~Ranks() override;
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;

  Index rank() const override { return rank_; }
  Index count() const override { return count_; }
  void add_up(const Array& values) override;
  void broadcast(std::span<std::byte> bytes) override;

  void send_to_first(const std::vector<double>& message);

  /// A message that another rank has sent, if one is waiting.
  std::optional<std::vector<double>> receive();

 private:
  bool launched_;
  int rank_ = 0;
  int count_ = 1;
};

}  // namespace gradus::lab
