#include "gradus/autograd/state_dict.hpp"

namespace gradus {

void check_matching_tensors(std::string_view context, const TensorMap& expected,
                            const TensorMap& given) {
  std::vector<std::string> missing;
  std::vector<std::string> unexpected;
  std::vector<std::string> misshapen;
  for (const auto& [key, wanted] : expected) {
    const auto found = given.find(key);
    if (found == given.end()) {
      missing.push_back(key);
    } else if (const Tensor& value = found->second;
               value.shape() != wanted.shape() ||
               is_floating(value.dtype()) != is_floating(wanted.dtype())) {
      misshapen.push_back(concat_text(key, " (", value.dtype(), " ", value.shape(), ", not ",
                                      wanted.dtype(), " ", wanted.shape(), ")"));
    }
  }
  for (const auto& [key, value] : given) {
    if (!expected.contains(key)) {
      unexpected.push_back(key);
    }
  }
  const auto listed = [](const char* heading, const std::vector<std::string>& keys) {
    return keys.empty() ? "" : concat_text("\n  ", heading, ": ", join_text(keys));
  };
  const std::string problems = listed("missing", missing) + listed("unexpected", unexpected) +
                               listed("misshapen", misshapen);
  throw_unless(problems.empty(), context, problems);
}

void copy_tensors(std::string_view context, const TensorMap& source, const TensorMap& target) {
  check_matching_tensors(context, target, source);
  for (const auto& [key, tensor] : target) {
    tensor.array().copy_from(source.at(key).array());
    tensor.array().mark_changed();
  }
}

TensorMap snapshot_tensors(const TensorMap& tensors) {
  TensorMap copies;
  for (const auto& [key, tensor] : tensors) {
    copies.emplace(key, tensor.array().clone());
  }
  return copies;
}

TensorMap with_prefix(const std::string& prefix, const TensorMap& tensors) {
  TensorMap renamed;
  for (const auto& [key, tensor] : tensors) {
    renamed.emplace(prefix + key, tensor);
  }
  return renamed;
}

TensorMap under_prefix(const std::string& prefix, const TensorMap& tensors) {
  TensorMap renamed;
  for (auto entry = tensors.lower_bound(prefix);
       entry != tensors.end() && entry->first.starts_with(prefix); ++entry) {
    renamed.emplace(entry->first.substr(prefix.size()), entry->second);
  }
  return renamed;
}

}  // namespace gradus
