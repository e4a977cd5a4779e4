#include "gradus/optim/text_rule.hpp"

#include <filesystem>
#include <fstream>
#include <utility>

#include "gradus/runtime/random.hpp"
#include "optim/expression.hpp"
#include "runtime/decimal.hpp"

namespace gradus::optim {
namespace {

constexpr OptionRange any_number{.low = -std::numeric_limits<double>::infinity(),
                                 .excludes_low = true};

// From `sum` on, they take whole tensors.
const std::vector<Function<Value>>& functions() {
  static const std::vector<Function<Value>> table = [] {
    std::vector<Function<Value>> all = common_functions<Value>();
    all.insert(all.end(),
               {{"sign", 1, [](const Value* a) { return sign(a[0]); }},
                {"min", 2, [](const Value* a) { return min(a[0], a[1]); }},
                {"max", 2, [](const Value* a) { return max(a[0], a[1]); }},
                {"if_positive", 3, [](const Value* a) { return if_positive(a[0], a[1], a[2]); }},
                {"sum", 1, [](const Value* a) { return sum(a[0]); }},
                {"mean", 1, [](const Value* a) { return mean(a[0]); }},
                {"dot", 2, [](const Value* a) { return dot(a[0], a[1]); }},
                {"norm", 1, [](const Value* a) { return norm(a[0]); }},
                {"rms", 1, [](const Value* a) { return rms(a[0]); }}});
    return all;
  }();
  return table;
}

bool is_sum(const Expression::Item& item) {
  const auto first = std::ranges::find(functions(), "sum", &Function<Value>::name);
  return item.kind == Expression::Item::function &&
         std::cmp_greater_equal(item.index, first - functions().begin());
}

bool gives_tensor(const Expression& expression, const std::vector<bool>& is_tensor) {
  std::vector<bool> stack;
  for (const Expression::Item& item : expression.items) {
    bool result = item.kind == Expression::Item::variable && is_tensor[item.index];
    for (std::size_t i = 0;
         item.kind == Expression::Item::function && i < functions()[item.index].operands; ++i) {
      result = result || stack.back();
      stack.pop_back();
    }
    stack.push_back(result && !is_sum(item));
  }
  return stack.back();
}

// A rule's text, parsed. Variables go by their places in the vocabulary.
class Program {
 public:
  enum Given : std::size_t { x, g, t };

  struct Option {
    std::size_t variable;
    double value;
  };

  struct Assignment {
    std::size_t variable;
    Expression expression;
  };

  Program(std::string_view text, std::string own_name) : name(std::move(own_name)) {
    Index number = 0;
    for (std::size_t start = 0; start < text.size();) {
      const std::size_t end = std::min(text.find_first_of("\r\n", start), text.size());
      const std::string_view line = text.substr(start, end - start);
      read({line.substr(0, line.find('#')), concat_text(name, ", line ", ++number, ", column ")});
      start = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
    }
    const auto lr = std::ranges::find(options, find("lr"), &Option::variable);
    throw_unless(lr != options.end(), name, ": it needs a learning rate, as in `option lr = 0.01`");
    std::rotate(options.begin(), lr, lr + 1);
    throw_unless(std::ranges::count(assignments, x, &Assignment::variable) > 0, name,
                 ": no line changes x, as `x = x - lr * g` does");
    for (const std::size_t state : states) {
      slots.push_back(vocabulary.variables[state].c_str());
    }
    find_tensors();
  }

  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  std::string name;
  Vocabulary vocabulary{
      {"x", "g", "t"}, functions(), "; a new one needs an earlier `state` or `option` line"};
  std::vector<Option> options;  // lr first
  std::vector<std::size_t> states;
  std::vector<const char*> slots;
  std::vector<Assignment> assignments;
  std::vector<bool> is_tensor;  // for each variable: whether a step can start with it so
  Sees sees = Sees::elements;
  Index checksum = 0;

 private:
  // A sum over a state must count its elements even in the first step, when all are 0.
  void find_tensors() {
    is_tensor.resize(vocabulary.variables.size());
    is_tensor[x] = is_tensor[g] = true;
    for (std::size_t step = 0; step < states.size(); ++step) {  // one may feed the next
      std::vector<bool> now = is_tensor;
      for (const auto& [variable, expression] : assignments) {
        now[variable] = gives_tensor(expression, now);
      }
      for (const std::size_t state : states) {
        is_tensor[state] = is_tensor[state] || now[state];
      }
    }
  }

  void read(const SourceLine& line) {
    const std::size_t start = line.after_spaces(0);
    if (start == line.text.size()) {
      return;
    }
    throw_unless(line.text.size() <= longest_line, line.place, longest_line + 1,
                 ": a line may have ", longest_line, " characters, but this one has ",
                 line.text.size());
    const std::string_view word = name_at(line, start);
    const std::size_t next = line.after_spaces(start + word.size());
    if (word == "option") {
      return read_option(line, next);
    }
    for (const char letter : line.text) {
      if (letter != ' ' && letter != '\t') {
        checksum = static_cast<Index>(
            RandomStream{static_cast<std::uint64_t>(checksum)}.below(1'000'000'000, letter & 0xff));
      }
    }
    word == "state" ? read_states(line, next) : read_assignment(line, start);
  }

  void read_option(const SourceLine& line, std::size_t start) {
    const std::size_t variable = declare(line, start);
    const std::size_t at = after_equals_sign(line, start);
    const std::string& own = vocabulary.variables[variable];
    const std::optional<Decimal> number = read_decimal(line.text.substr(at));
    if (!number || line.after_spaces(at + number->length) < line.text.size()) {
      line.fail(at, "an option's default must be one number");
    }
    if (own == "checksum" || (own == "lr" && number->value < 0)) {
      line.fail(start, own == "lr" ? "lr cannot be negative" : "this name is taken");
    }
    options.push_back({variable, number->value});
  }

  void read_states(const SourceLine& line, std::size_t at) {
    do {
      states.push_back(declare(line, at));
      at = line.after_spaces(at + line.name_at(at).size());
      if (line.text.substr(at).starts_with('=')) {
        line.fail(at, "state starts at 0, and takes no value here");
      }
      at = line.text.substr(at).starts_with(',') ? line.after_spaces(at + 1) : at;
    } while (at < line.text.size());
  }

  void read_assignment(const SourceLine& line, std::size_t start) {
    Expression expression(line, after_equals_sign(line, start), vocabulary);
    std::size_t variable = find(line.name_at(start));
    if (variable == vocabulary.variables.size()) {
      variable = declare(line, start);
    } else if (variable == t || std::ranges::count(options, variable, &Option::variable) > 0) {
      line.fail(start, "a line cannot change t or an option; give the result a new name");
    }
    if (assignments.size() == most_rule_lines) {
      line.fail(start, "a rule may have ", most_rule_lines, " lines with formulas");
    }
    sees = std::ranges::any_of(expression.items, is_sum) ? Sees::tensors : sees;
    assignments.push_back({variable, std::move(expression)});
  }

  std::size_t find(std::string_view word) const {
    return std::ranges::find(vocabulary.variables, word) - vocabulary.variables.begin();
  }

  std::size_t declare(const SourceLine& line, std::size_t start) {
    const std::string_view word = name_at(line, start);
    if (find(word) < vocabulary.variables.size()) {
      line.fail(start, "the name '", word, "' is already in use");
    }
    if (vocabulary.variables.size() == most_rule_names) {
      line.fail(start, "a rule may have ", most_rule_names, " names");
    }
    vocabulary.variables.emplace_back(word);
    return vocabulary.variables.size() - 1;
  }

  static std::string_view name_at(const SourceLine& line, std::size_t start) {
    if (line.name_at(start).empty()) {
      line.fail(start, "expected a name, but found ", line.found_at(start));
    }
    return line.name_at(start);
  }

  static std::size_t after_equals_sign(const SourceLine& line, std::size_t name_start) {
    const std::size_t at = line.after_spaces(name_start + line.name_at(name_start).size());
    if (!line.text.substr(at).starts_with('=')) {
      line.fail(at, "expected '=', but found ", line.found_at(at),
                "; a line is `option NAME = NUMBER`, `state NAME` or `NAME = FORMULA`");
    }
    return line.after_spaces(at + 1);
  }
};

class TextRule final : public TensorRule {
 public:
  explicit TextRule(std::shared_ptr<const Program> program)
      : program_(std::move(program)), options_(program_->options), checksum_(program_->checksum) {}

  std::unique_ptr<TensorRule> clone() const override { return std::make_unique<TextRule>(*this); }
  Traits traits() const override { return {.sees = program_->sees}; }
  std::span<const char* const> slots() const override { return program_->slots; }

  bool starts_as_tensor(std::size_t slot) const override {
    return program_->is_tensor[program_->states[slot]];
  }

  OptionTable options() override {
    OptionTable table(program_->name);
    for (auto& [variable, value] : options_) {
      const std::string& name = program_->vocabulary.variables[variable];
      table(name, value, name == "lr" ? range::non_negative : any_number, "an option of the file");
    }
    table("checksum", checksum_, range::non_negative, "of the rule's lines");
    return table;
  }

  void validate() override {
    options().validate();
    throw_unless(checksum_ == program_->checksum, program_->name,
                 ": its lines have changed since their checksum was ", checksum_);
  }

  void update(double lr, const TensorStep& step, Value& x, Value& g,
              std::span<Value> slots) const override {
    const std::vector<std::string>& names = program_->vocabulary.variables;
    pool::Vector<Value> own(names.size());
    own[Program::t] = step.t;
    for (const auto& [variable, value] : options_) {
      own[variable] = variable == options_[0].variable ? lr : value;
    }
    pool::Vector<Value*> variables;
    for (std::size_t i = 0; i < own.size(); ++i) {
      step.sheet.bind(names[i], own[i]);
      variables.push_back(&own[i]);
    }
    variables[Program::x] = &x;
    variables[Program::g] = &g;
    for (std::size_t slot = 0; slot < slots.size(); ++slot) {
      variables[program_->states[slot]] = &slots[slot];
    }
    for (const auto& [variable, expression] : program_->assignments) {
      *variables[variable] = expression.evaluate(
          functions(), [&](std::size_t i) { return *variables[i]; },
          [](double number) { return Value(number); });
    }
  }

 private:
  std::shared_ptr<const Program> program_;
  std::vector<Program::Option> options_;
  Index checksum_;
};

}  // namespace

std::unique_ptr<TensorRule> parse_rule(std::string_view text, const std::string& name) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  throw_unless(text.size() <= longest_rule, name, ": a rule may have ", longest_rule,
               " bytes, but this one has more");
  throw_unless(text.find('\0') == std::string_view::npos, name,
               ": it is not text in UTF-8; save it as that");
  text.remove_prefix(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  return std::make_unique<TextRule>(std::make_shared<Program>(text, name));
}

std::unique_ptr<TensorRule> read_rule(const std::string& path) {
  std::error_code error;
  throw_unless(std::filesystem::is_regular_file(path, error), "cannot read the rule '", path,
               "': ", error ? error.message() : "it is not a file");
  std::ifstream file(path, std::ios::binary);
  throw_unless(file.is_open(), "cannot read the rule '", path, "': it cannot be opened");
  std::string text(longest_rule + 1, ' ');
  text.resize(file.read(text.data(), std::ssize(text)).gcount());
  return parse_rule(text, std::filesystem::path(path).lexically_normal().string());
}

}  // namespace gradus::optim
