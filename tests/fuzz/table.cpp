// An input is a table to train on, a table to predict from, and letters that switch options on.
#include <algorithm>

#include "fuzz/fuzz.hpp"
#include "gradus/formats/samples.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/create.hpp"

namespace gradus::fuzz {
namespace {

DataOptions options_from(const std::string& letters) {
  const auto choose = [&]<class T>(char letter, T& option, const std::type_identity_t<T>& value) {
    option = letters.find(letter) == std::string::npos ? option : value;
  };
  DataOptions options;
  choose('h', options.table.header, true);
  choose('n', options.table.header, false);
  choose(',', options.table.decimal, ',');
  choose('w', options.table.encoding, "windows-1252");
  choose('r', options.kind, TaskKind::regression);
  choose('c', options.kind, TaskKind::classification);
  choose('m', options.match_case, true);
  choose('t', options.target, "size");
  choose('i', options.ignore, {"id"});
  choose('k', options.keep, {"id"});
  choose('g', options.categorical, {"size"});
  choose('f', options.coding, Coding::fine);
  choose('d', options.table.day_first, true);
  choose('s', options.split_by, "day");
  choose('T', options.test, scratch().file("second.csv"));
  return options;
}

// `row` with each # replaced by a number that differs between the rows.
std::string rows_like(const std::string& row, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    const auto digit = static_cast<char>('0' + i * 7 % 10);
    std::replace_copy(row.begin(), row.end(), std::back_inserter(text), '#', digit);
    text += '\n';
  }
  return text;
}

void expect_finite(const Dataset& data) {
  const Batch batch = data.batch(arange(data.size()).to_vector<Index>());
  expect(is_finite(batch.inputs).all().item<bool>(), "every input is finite");
  expect(is_finite(batch.targets).all().item<bool>(), "every target is finite");
}

}  // namespace

std::vector<std::string> seeds() {
  const std::string pets = "id,size,colour,kind\n" + rows_like("1#,#.5,Red,cat", 6) +
                           rows_like("2#,-#e2,\"bl,ue\",dog", 6) + "30,NA,,dog\n";
  const std::string prices = "\ufeffgröße;anteil;preis\r\n" + rows_like("1.23#,5;#%;#,25€", 10);
  const std::string bare = rows_like("#\t0.#\t0", 5) + rows_like("1#\t#\t1", 5);
  const std::string mixed = "day,mass,debt,y\n" + rows_like("2020-01-1#,#kg,($#),#.#", 20);
  const std::string notes = "day note y\n" + rows_like("\"1#/02/24 1#:05\" \"a # b #\" 1.#", 10) +
                            rows_like("2#.1.2024   \"c # d\" 0#", 20);
  return {join_parts({pets, "colour,size\ngreen,3\nRED,\n", "i"}),
          join_parts({pets, pets, "Tmk"}),
          join_parts({prices, prices, "r"}),
          join_parts({bare, "1\t2\n"}),
          join_parts({mixed, mixed}),
          join_parts({mixed, mixed, "fs"}),
          join_parts({notes, notes, "fd"})};
}

void parse(const std::string& input) {
  const std::vector<std::string> parts = split_parts(input, 3);
  const std::string second = scratch().write("second.csv", parts[1]);
  const DataOptions options = options_from(parts[2]);
  const Task task = load_task(scratch().write("first.csv", parts[0]), options);
  expect_finite(task.train);
  expect_finite(task.test);
  const Samples samples = load_samples(second, task.schema, options.table);
  expect(samples.data.sample_shape() == task.schema.sample_shape, "new rows fit the model");
  expect_finite(samples.data);
}

}  // namespace gradus::fuzz
