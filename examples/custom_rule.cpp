// A rule of your own, such as adabelief.hpp or my_muon.hpp, gets checkpoints and every command:
//   custom_rule explain adabelief
//   custom_rule surface beale --optimizers adam adabelief
//   custom_rule check faulty-adam adam
//   custom_rule compare --data spirals --optimizers adam adabelief
#include <gradus/lab.hpp>

#include "adabelief.hpp"
#include "faulty_adam.hpp"
#include "my_muon.hpp"

using namespace gradus;

// In a loop of your own: optim::RuleOptimizer<AdaBelief> optimizer(parameters, {.lr = 0.01});
int main(int argc, char** argv) {
  optim::register_rule<AdaBelief>();
  optim::register_rule<FaultyAdam>();
  optim::register_rule<optim::MyMuon>();
  return lab::run_program(argc, argv);
}
