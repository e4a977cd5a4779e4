#include "gradus/train/batch.hpp"

namespace gradus {

TensorList::TensorList(const Tensor& only) {
  push_back(only);
}

TensorList::TensorList(std::initializer_list<Tensor> tensors)
    : pool::Vector<Tensor>(tensors.begin(), tensors.end()) {}

TensorList::TensorList(const std::vector<Tensor>& tensors)
    : pool::Vector<Tensor>(tensors.data(), tensors.data() + tensors.size()) {}

TensorList::operator std::vector<Tensor>() const {
  return {data(), data() + size()};
}

}  // namespace gradus
