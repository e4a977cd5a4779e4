#pragma once

#include "gradus/nn/module.hpp"

namespace gradus::nn {

// An error under capture, with the innermost module that it came from.
struct LayerError : Error {
  LayerError(const Error& error, const Module& module) : Error(error), parts(&module.children()) {}

  // Copies of a module share their children's list, so it tells which module this was.
  bool is_from(const Module& module) const { return parts == &module.children(); }

  const std::vector<Module::Child>* parts;
};

}  // namespace gradus::nn
