#pragma once

#include "gradus/train/dataset.hpp"

// Reading some rows of stored inputs, in which each sample is one dense block.
namespace gradus {

// Samples first; within one, whatever order it has, so that channels-last images stay so.
Dims sample_major_order(const Array& array);

// What is done to samples on their way into a batch, after pixels are divided by 255.
struct InputChanges {
  Augmentation augmentation = {};
  RandomStream stream = {};
  Tensor mean = {};  // undefined for no normalisation
  Tensor deviation = {};
};

Tensor gather_inputs(const Array& stored, const Array& rows, DType dtype,
                     const InputChanges& changes);

// Mixes a hash of each row into the entry of `hashes` that stands for it. They all begin as 0.
void hash_rows(const Array& stored, const Array& rows, std::span<std::uint64_t> hashes);

std::uint64_t hash_values(const Tensor& values);

}  // namespace gradus
