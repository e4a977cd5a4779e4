#include "array/launch.hpp"

namespace gradus {
namespace {

thread_local LaunchWatcher* watcher = nullptr;

void put_off(const Launch& launch, const Array& sealed) {
  if (watcher == nullptr) {
    sealed.check_readable("array()");
  }
  for (const Array* array : launch.arrays.first(launch.written)) {
    if (array != nullptr && array->defined()) {
      array->storage()->is_sealed = true;
    }
  }
  watcher->see(launch, true);
}

}  // namespace

LaunchWatcher::LaunchWatcher() : outer_(std::exchange(watcher, this)) {}

LaunchWatcher::~LaunchWatcher() {
  watcher = outer_;
}

void detail::submit(const Launch& launch) {
  std::byte* elements[Launch::most_arrays];
  for (std::size_t i = 0; i < launch.arrays.size(); ++i) {
    const Array* array = launch.arrays[i];
    if (array != nullptr && array->is_sealed()) {
      return put_off(launch, *array);
    }
    elements[i] = array == nullptr ? nullptr : array->data();
  }
  launch.call(launch.work.data(), {}, elements);
  if (watcher != nullptr) {
    watcher->see(launch, false);
  }
}

}  // namespace gradus
