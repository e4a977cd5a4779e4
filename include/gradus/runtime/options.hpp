#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "gradus/runtime/index.hpp"

namespace gradus {

/// An optimizer, schedule or layer as people write it: `name`, or `name:value,key=value,...`.
struct Spec {
  std::string name;
  std::vector<std::pair<std::string, std::string>> arguments;  ///< a bare value has an empty key

  static Spec parse(std::string_view text);
};

/// The values that an option accepts. They are always finite.
struct OptionRange {
  double low = 0;
  double high = std::numeric_limits<double>::infinity();
  bool excludes_low = false;
  bool excludes_high = true;

  bool contains(double value) const;
};

/// As an interval: "[0, 1)".
std::string to_text(const OptionRange& range);

namespace range {
inline constexpr OptionRange non_negative{};
inline constexpr OptionRange positive{.excludes_low = true};
inline constexpr OptionRange below_one{.high = 1};
inline constexpr OptionRange zero_to_one{.high = 1, .excludes_high = false};
inline constexpr OptionRange up_to_one{.high = 1, .excludes_low = true, .excludes_high = false};
inline constexpr OptionRange from_one{.low = 1};
}  // namespace range

/// Marks an option that `text()` leaves out while it has this value. A checkpoint holds that text,
/// so an option that is added later must be one of these.
struct UnspokenAt {
  double value;
};

/// The options of one rule, schedule or layer, bound to the fields that hold them. A struct lists
/// them once, in `declare(auto& option)`; parsing, checks and help all come from that list.
/// An option whose default is outside its range has to be given.
class OptionTable {
 public:
  struct Option {
    std::string_view name;
    std::variant<double*, Index*, bool*> field;
    OptionRange range;
    std::string_view meaning;
    std::optional<UnspokenAt> unspoken = {};

    double value() const;
  };

  explicit OptionTable(std::string_view owner) : owner_(owner) {}

  /// The table of `options`, which must outlive it.
  template <class Options>
  OptionTable(std::string_view owner, Options& options) : owner_(owner) {
    options.declare(*this);
  }

  void operator()(std::string_view name, double& field, OptionRange range, std::string_view meaning,
                  std::optional<UnspokenAt> unspoken = {});
  void operator()(std::string_view name, Index& field, OptionRange range, std::string_view meaning,
                  std::optional<UnspokenAt> unspoken = {});
  void operator()(std::string_view name, bool& field, std::string_view meaning,
                  std::optional<UnspokenAt> unspoken = {});

  /// For a number that wraps a `double value`, as those of the update rules do.
  template <class Number>
  void operator()(std::string_view name, Number& field, OptionRange range,
                  std::string_view meaning) {
    (*this)(name, field.value, range, meaning);
  }

  /// Sets the option `name`, if there is one.
  void fill_in(std::string_view name, double value);

  /// Takes the values of another table of the same options.
  void copy_values(const OptionTable& other);

  bool has(std::string_view name) const;
  double value(std::string_view name) const;

  /// Sets what `spec` gives, bare values in the order of declaration, and then validates.
  void assign(const Spec& spec);

  /// Throws if an option is outside its range.
  void validate() const;

  /// Every option with its value, in the grammar that `Spec` reads.
  std::string text() const;

  /// A row for each option: name, present value, range and meaning.
  std::vector<std::vector<std::string>> help() const;

 private:
  void set(const Option& option, double value) const;
  std::string requirement(const Option& option) const;

  std::string owner_;
  std::vector<Option> options_;
};

/// One optimizer, schedule or layer, as `gradus list` shows it.
struct HelpEntry {
  std::string name;
  std::string summary;
  std::vector<std::vector<std::string>> options;  ///< from `OptionTable::help`
};

/// Throws "unknown KIND 'NAME'", with the nearest known name and the whole list.
[[noreturn]] void throw_unknown_name(std::string_view kind, std::string_view name,
                                     const std::vector<std::string>& known);

/// The entry whose `name` member equals `name`, or the error above.
template <class Entries>
const auto& find_by_name(const Entries& entries, std::string_view name, std::string_view kind) {
  std::vector<std::string> known;
  for (const auto& entry : entries) {
    if (entry.name == name) {
      return entry;
    }
    known.emplace_back(entry.name);
  }
  throw_unknown_name(kind, name, known);
}

}  // namespace gradus
