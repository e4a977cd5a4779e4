#include "gradus/lab/program.hpp"

int main(int argc, char** argv) {
  return gradus::lab::run_program(argc, argv);
}
