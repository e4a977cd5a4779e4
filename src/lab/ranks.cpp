#include "gradus/lab/ranks.hpp"

#include <algorithm>
#include <cstdlib>
#include <thread>

#ifdef GRADUS_MPI
#include <mpi.h>
#endif

namespace gradus::lab {
namespace {

constexpr auto way_out = "To run each process on its own, set GRADUS_RANKS=apart";

std::optional<long> number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::optional(std::strtol(text, nullptr, 10)) : std::nullopt;
}

// The fewest processes that a launcher has started, or none if this one is known to be alone.
// Starting MPI takes a third of a second and opens sockets, so a lone process does without.
std::optional<long> launched_count() {
  if (const char* choice = std::getenv("GRADUS_RANKS"); choice != nullptr && *choice != '\0') {
    throw_unless(std::string_view(choice) == "apart",
                 "GRADUS_RANKS must be 'apart' or unset, but it is '", choice, "'");
    return std::nullopt;
  }
  // Open MPI; MPICH and Intel MPI; MVAPICH; Slurm's srun. It comes last, as the others may run
  // inside it. SLURM_NTASKS would not do: a batch script has it too, and is one process.
  for (const char* variable :
       {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const std::optional<long> count = number_in(variable)) {
      return *count > 1 ? count : std::nullopt;
    }
  }
  // Other launchers tell a process only its rank.
  for (const char* variable : {"PMIX_RANK", "PMI_RANK"}) {
    if (const std::optional<long> rank = number_in(variable)) {
      return *rank + 1;
    }
  }
  return std::nullopt;
}

}  // namespace

#ifdef GRADUS_MPI

namespace {

constexpr int tag = 0;
constexpr Index longest_message = Index{1} << 30;  // MPI counts in int
constexpr auto head_start_of_first = std::chrono::seconds(2);

void in_pieces(Index count, const auto& transfer) {
  for (Index first = 0; first < count; first += longest_message) {
    transfer(first, static_cast<int>(std::min(count - first, longest_message)));
  }
}

}  // namespace

// No call's status is checked, because by default a failure of MPI ends the job itself.
Ranks::Ranks() : launched_(launched_count().has_value()) {
  if (launched_) {
    int threading = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threading);
    throw_unless(threading >= MPI_THREAD_SERIALIZED, "this MPI library does not allow threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &count_);
    if (count_ < launched_count()) {
      MPI_Finalize();
      throw_error(
          "a launcher started several processes, but MPI did not join them; use the mpirun "
          "of the MPI that Gradus was built with, or srun --mpi=pmix. ",
          way_out);
    }
  }
}

Ranks::~Ranks() {
  if (launched_ && std::uncaught_exceptions() == 0) {
    MPI_Finalize();
  } else if (!is_first()) {
    // If every rank has this error, the first saves what it can and is the only one to report it.
    std::this_thread::sleep_for(head_start_of_first);
  }
}

void Ranks::add_up(const Array& values) {
  MPI_Datatype type = values.dtype() == DType::f64 ? MPI_DOUBLE : MPI_FLOAT;
  in_pieces(count_ > 1 ? values.numel() : 0, [&](Index first, int size) {
    MPI_Allreduce(MPI_IN_PLACE, values.data() + first * byte_size(values.dtype()), size, type,
                  MPI_SUM, MPI_COMM_WORLD);
  });
}

void Ranks::broadcast(std::span<std::byte> bytes) {
  in_pieces(count_ > 1 ? std::ssize(bytes) : 0, [&](Index first, int size) {
    MPI_Bcast(&bytes[first], size, MPI_BYTE, 0, MPI_COMM_WORLD);
  });
}

void Ranks::send_to_first(const std::vector<double>& message) {
  MPI_Send(message.data(), static_cast<int>(message.size()), MPI_DOUBLE, 0, tag, MPI_COMM_WORLD);
}

std::optional<std::vector<double>> Ranks::receive() {
  int waiting = 0;
  MPI_Status status;
  if (count_ > 1) {
    MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &waiting, &status);
  }
  if (waiting == 0) {
    return std::nullopt;
  }
  int size = 0;
  MPI_Get_count(&status, MPI_DOUBLE, &size);
  std::vector<double> message(size);
  MPI_Recv(message.data(), size, MPI_DOUBLE, status.MPI_SOURCE, tag, MPI_COMM_WORLD,
           MPI_STATUS_IGNORE);
  return message;
}

#else

Ranks::Ranks() : launched_(launched_count().has_value()) {
  throw_unless(!launched_,
               "an MPI launcher started this process, but Gradus was built without "
               "MPI; install libopenmpi-dev and build it again. ",
               way_out);
}

Ranks::~Ranks() = default;

void Ranks::add_up(const Array& /*values*/) {}

void Ranks::broadcast(std::span<std::byte> /*bytes*/) {}

void Ranks::send_to_first(const std::vector<double>& /*message*/) {}

std::optional<std::vector<double>> Ranks::receive() {
  return std::nullopt;
}

#endif

}  // namespace gradus::lab
