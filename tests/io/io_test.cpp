#include <sys/resource.h>

#include <cmath>
#include <csignal>

#include "gradus/gradus.hpp"
#include "gradus/io/atomic_file.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

namespace fs = std::filesystem;

std::string little_endian(std::uint64_t value) {
  std::string text;
  for (int i = 0; i < 8; ++i) {
    text += static_cast<char>(value >> (8 * i));
  }
  return text;
}

std::string entry(const std::string& name, const std::string& type, const std::string& shape,
                  Index begin, Index end) {
  return concat_text("\"", name, R"(":{"dtype":")", type, R"(","shape":)", shape,
                     R"(,"data_offsets":[)", begin, ",", end, "]}");
}

std::string file_of(const Names& members, const std::string& data) {
  const std::string header = "{" + join_text(members, ",") + "}";
  return little_endian(header.size()) + header + data;
}

TensorFile parsed(const std::string& file) {
  return read_tensor_file(std::as_bytes(std::span(file)));
}

Tensor decoded(const std::string& type, Index count, const std::string& data) {
  const std::string member = entry("x", type, concat_text("[", count, "]"), 0, std::ssize(data));
  return parsed(file_of({member}, data)).tensors.at("x");
}

// While it exists, a write that takes a file past `size` fails, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t size) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{size, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, SIG_IGN);
  }
  ~FileSizeLimit() { setrlimit(RLIMIT_FSIZE, &before_); }

 private:
  rlimit before_{};
};

}  // namespace

TEST_CASE("a saved file has exactly the format's layout") {
  const ScratchFolder folder;
  const Tensor transposed = tensor({1.0, -2.0, 0.5, 0.0}).reshape({2, 2}).transpose();
  save_tensors(folder.file("x"), {{"a", tensor({7}, DType::u8)}, {"b", transposed}});
  const std::string header = R"({"__metadata__":{"gradus.checksum":"798759e7b167cacd",)"
                             R"("gradus.format":"1"},)"
                             R"("a":{"data_offsets":[16,17],"dtype":"U8","shape":[1]},)"
                             R"("b":{"data_offsets":[0,16],"dtype":"F32","shape":[2,2]}}       )";
  CHECK(header.size() % 8 == 0);
  CHECK(folder.read("x") ==
        little_endian(header.size()) + header +
            bytes({0, 0, 0x80, 0x3f, 0, 0, 0, 0x3f, 0, 0, 0, 0xc0, 0, 0, 0, 0, 7}));
}

TEST_CASE("every type, shape and name comes back, from a path and from memory") {
  const ScratchFolder folder;
  const TensorMap tensors{{"f32", randn({2, 3, 4}).permute({2, 0, 1})},
                          {"f64 scalar", randn({}, DType::f64)},
                          {"expanded", randn({1, 3}).expand({2, 3})},
                          {"i64", tensor({-5, 1 << 30})},
                          {"u8", tensor({0, 255, 3}, DType::u8)},
                          {"bool", tensor({true, false})},
                          {"empty", zeros({3, 0})},
                          {"also empty", zeros({0}, DType::i64)},
                          {"θ \"quoted\"\n", ones({1})}};
  const Metadata metadata{{"note", "line\n\"two\" é"}, {"", ""}};
  save_tensors(folder.file("x"), tensors, metadata);
  for (const TensorFile& file : {read_tensor_file(folder.file("x")), parsed(folder.read("x"))}) {
    CHECK(identical(file.tensors, tensors));
    CHECK(file.metadata == metadata);
  }
  save_tensors(folder.file("x"), {});
  CHECK(load_tensors(folder.file("x")).empty());
}

TEST_CASE("no flipped bit gives other contents") {
  const ScratchFolder folder;
  const TensorMap tensors{{"weight", randn({3, 7})}, {"count", tensor({5})}, {"no", zeros({0, 2})}};
  const Metadata metadata{{"mean", "0.25"}};
  save_tensors(folder.file("x"), tensors, metadata);
  const std::string whole = folder.read("x");
  for (std::size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    std::string damaged = whole;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    TensorFile file;
    try {
      file = parsed(damaged);
    } catch (const Error&) {
      continue;
    }
    // The bit was in the padding, or in the checksum's own name.
    REQUIRE(identical(file.tensors, tensors));
    REQUIRE(file.metadata["mean"] == "0.25");
  }
}

TEST_CASE("the checksum covers every block of a large tensor") {
  const ScratchFolder folder;
  std::string data;
  for (int i = 0; i < 300'000; ++i) {
    data += static_cast<char>(i % 251);
  }
  // In another order and spelling than Gradus writes, as after a round trip through Python.
  const Names members{
      entry("a", "U8", "[300000]", 0, 300'000),
      R"("__metadata__": {"gradus.format": "1", "gradus.checksum": "510f505dddd1e037"})"};
  CHECK(parsed(file_of(members, data)).metadata.empty());

  data[GENERATE(0, 262'143, 262'144, 299'999)] ^= 1;
  CHECK_THROWS_WITH(parsed(file_of(members, data)),
                    mentions("damaged") && mentions("without the metadata 'gradus.checksum'"));
  CHECK(parsed(file_of({members[0]}, data)).tensors.size() == 1);
}

TEST_CASE("a file is of format 2 only if its writer says so, and its copies are too") {
  const ScratchFolder folder;
  save_tensors(folder.file("x"), {}, {{"gradus.format", "2"}, {"gradus.checksum", "stale"}});
  const TensorFile file = read_tensor_file(folder.file("x"));
  CHECK(file.metadata == Metadata{{"gradus.format", "2"}});
  save_tensors(folder.file("copy"), file.tensors, file.metadata);
  CHECK_THAT(folder.read("copy"), mentions(R"("gradus.format":"2")"));
}

TEST_CASE("halves and brain floats become f32") {
  const Tensor halves = decoded(
      "F16", 8, bytes({0, 0x3c, 0, 0xc1, 0xff, 0x7b, 1, 0, 0xff, 3, 0, 4, 0, 0x7c, 0, 0xfc}));
  CHECK(halves.dtype() == DType::f32);
  CHECK(numbers(halves) ==
        Numbers{1, -2.5, 65504, 0x1p-24, 1023 * 0x1p-24, 0x1p-14, INFINITY, -INFINITY});
  CHECK(std::isnan(decoded("F16", 1, bytes({0, 0x7e})).item()));
  CHECK(std::signbit(decoded("F16", 1, bytes({0, 0x80})).item()));
  CHECK(numbers(decoded("BF16", 3, bytes({0x80, 0x3f, 0x49, 0xc0, 0x80, 0x7f}))) ==
        Numbers{1, -3.140625, INFINITY});
}

TEST_CASE("narrow integers keep their signs") {
  const std::string all_ones(4, '\xff');
  CHECK(numbers(decoded("I8", 4, all_ones)) == Numbers(4, -1));
  CHECK(numbers(decoded("I16", 2, all_ones)) == Numbers(2, -1));
  CHECK(numbers(decoded("I32", 1, all_ones)) == Numbers{-1});
  CHECK(numbers(decoded("U16", 2, all_ones)) == Numbers(2, 65535));
  CHECK(numbers(decoded("U32", 1, all_ones)) == Numbers{4294967295});
  CHECK(numbers(decoded("BOOL", 3, bytes({0, 1, 2}))) == Numbers{0, 1, 1});
}

TEST_CASE("data may be unaligned, and in another order than the header") {
  const std::string file =
      file_of({entry("scalar", "F64", "[]", 1, 9), entry("none", "F32", "[0,5]", 1, 1),
               R"("__metadata__":null)", entry("byte", "U8", "[1]", 0, 1)},
              bytes({9, 0, 0, 0, 0, 0, 0, 0xf8, 0x3f}));
  CHECK(identical(parsed(file).tensors, {{"byte", tensor({9}, DType::u8)},
                                         {"none", zeros({0, 5})},
                                         {"scalar", full({}, 1.5, DType::f64)}}));
}

TEST_CASE("a file that breaks the format is refused, before any large allocation") {
  const std::string four(4, '\0');
  const std::string a = entry("a", "F32", "[1]", 0, 4);
  const std::vector<std::pair<std::string, std::string>> cases{
      {file_of({a, entry("a", "F32", "[1]", 4, 8)}, four + four), "'a' twice"},
      {file_of({R"("__metadata__":{"k":"1","k":"2"})"}, ""), "'k' twice"},
      {file_of({a, entry("b", "U8", "[1]", 7, 8)}, four + four), "gap"},
      {file_of({a, entry("b", "U8", "[1]", 3, 4)}, four), "overlaps"},
      {file_of({a}, four + "x"), "describes 4 bytes of data, but it holds 5"},
      {file_of({entry("a", "F32", "[2]", 0, 4)}, four), "takes 8 bytes"},
      {file_of({entry("a", "U8", "[1000000000]", 0, 1'000'000'000)}, four), "cut short"},
      {file_of({entry("a", "U8", "[4294967296,4294967296]", 0, 0)}, ""), "tensor 'a'"},
      {file_of({entry("a", "U8", "[0,4294967296,4294967296]", 0, 0)}, ""), "too many elements"},
      {file_of({entry("a", "F32", "[-1]", 0, 4)}, four), "whole numbers"},
      {file_of({entry("a", "F32", "[1.0]", 0, 4)}, four), "whole numbers"},
      {file_of({entry("a", "F32", "[1]", 4, 0)}, four), "[begin, end]"},
      {file_of({entry("a", "F32", "[1,1,1,1,1,1,1,1,1]", 0, 4)}, four), "at most 8 axes"},
      {file_of({entry("a", "F8_E4M3", "[4]", 0, 4)}, four), "'F8_E4M3'"},
      {file_of({R"("a":{"dtype":"F32"})"}, ""), "shape"},
      {file_of({R"("a":7)"}, ""), "tensor 'a'"},
      {file_of({R"("a":)" + std::string(100'000, '[')}, ""), "nested too deeply"},
      {file_of({R"("__metadata__":{"epoch":3})"}, ""), "strings to strings"},
      {file_of({R"("__metadata__":{"gradus.format":"3"})"}, ""), "version 3"},
      {file_of({a + ","}, four), "not valid JSON"},
      {little_endian(2) + "[]", "not a safetensors file"},
      {little_endian(99'000'000) + "{}", "claims a header of 99000000"},
      {little_endian(~std::uint64_t{0}) + "{}", "not a safetensors file"},
      {"PK\3\4" + bytes({0, 0, 8, 8}) + "archive/data.pkl", "torch.save"},
  };
  pool::trim();
  for (const auto& [file, message] : cases) {
    CHECK_THROWS_AS(parsed(file), Error);
    CHECK_THROWS_WITH(parsed(file), mentions(message));
  }
  CHECK(pool::usage().idle < 100'000);  // a freed block would be idle now
}

TEST_CASE("a file cut anywhere is refused by its name") {
  const ScratchFolder folder;
  save_tensors(folder.file("whole"), {{"a", ones({3})}});
  const std::string whole = folder.read("whole");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    const std::string path = folder.write("cut", whole.substr(0, size));
    REQUIRE_THROWS_WITH(load_tensors(path), mentions(path));
  }
  CHECK_THROWS_WITH(load_tensors(folder.file("absent")), mentions("absent': No such file"));
  CHECK_THROWS_WITH(load_tensors(folder.path()), mentions("directory"));
}

TEST_CASE("a failed save leaves the earlier file, and nothing else") {
  const ScratchFolder folder;
  const std::string path = folder.write("x", "earlier");
  const auto save_too_much = [&] {
    const FileSizeLimit limit(1000);
    save_tensors(path, {{"a", ones({1000})}});
  };
  CHECK_THROWS_WITH(save_too_much(), mentions("cannot write") && mentions("too large"));
  CHECK_THROWS_WITH(save_tensors(path, {{"\xff", ones({1})}}), mentions("UTF-8"));
  CHECK_THROWS_WITH(save_tensors(path, {{"__metadata__", ones({1})}}), mentions("cannot be named"));
  CHECK_THROWS_WITH(save_tensors(folder.file("no/x"), {}), mentions("no/x': No such file"));
  CHECK_THROWS_WITH(save_tensors(folder.path(), {}), mentions("folder"));
  CHECK(folder.read("x") == "earlier");
  CHECK(folder.names() == std::set<std::string>{"x"});
}

TEST_CASE("an atomic file appears at commit, through a link and with the old permissions") {
  const ScratchFolder folder;
  constexpr fs::perms for_owner = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.write("real", "old"), for_owner);
  fs::create_symlink("real", folder.file("link"));

  AtomicFile file(folder.file("link"));
  file.write("new");
  CHECK(folder.read("real") == "old");
  file.commit();
  CHECK(folder.read("real") == "new");
  CHECK(fs::is_symlink(folder.file("link")));
  CHECK(fs::status(folder.file("real")).permissions() == for_owner);
}

TEST_CASE("a loaded model computes what the saved one did") {
  const ScratchFolder folder;
  const auto make = [] { return nn::make("conv:4,3 batchnorm block:8 gap linear", {2, 6, 6}, 3); };
  const Tensor x = randn({5, 2, 6, 6});
  nn::Sequential saved = make();
  saved(x);  // which moves the running statistics
  saved.eval();
  save(folder.file("x"), saved);

  nn::Sequential loaded = make();
  loaded.eval();
  SECTION("from a path") {
    load(folder.file("x"), loaded);
  }
  SECTION("from memory") {
    const std::string file = folder.read("x");
    load(std::as_bytes(std::span(file)), loaded);
  }
  CHECK(identical(loaded.state_dict(), saved.state_dict()));
  CHECK(equal(loaded(x), saved(x)));
}

TEST_CASE("weights load from an array of bytes at any address") {
  const ScratchFolder folder;
  const nn::Sequential saved = nn::make("linear:3 batchnorm", {2}, 3);  // f32 and i64
  save(folder.file("x"), saved);
  const std::string file = folder.read("x");
  for (std::size_t offset = 0; offset < 8; ++offset) {
    std::vector<unsigned char> memory(offset);
    memory.insert(memory.end(), file.begin(), file.end());
    nn::Sequential loaded = nn::make("linear:3 batchnorm", {2}, 3);
    load(std::span(memory).subspan(offset), loaded);
    CHECK(identical(loaded.state_dict(), saved.state_dict()));
  }

  static const unsigned char compiled_in[] =
      "\x3d\0\0\0\0\0\0\0"
      R"({"weight":{"dtype":"F32","shape":[1,1],"data_offsets":[0,4]}})"
      "\0\0\x20\x40";
  nn::Linear layer(1, 1, false);
  CHECK_THROWS_WITH(load(compiled_in, layer), mentions("in memory"));  // with the closing zero
  load(std::span(compiled_in).first(sizeof(compiled_in) - 1), layer);
  CHECK(layer.weight.item() == 2.5);
}

TEST_CASE("weights are converted to the model's type") {
  const std::string file =
      file_of({entry("weight", "F16", "[1,2]", 0, 4)}, bytes({0, 0x3c, 0, 0xc1}));
  nn::Linear model(2, 1, false);
  model.to(DType::f64);
  load(std::as_bytes(std::span(file)), model);
  CHECK(model.weight.dtype() == DType::f64);
  CHECK(numbers(model.weight) == Numbers{1, -2.5});
}

TEST_CASE("a mismatch lists every key at fault, and changes nothing") {
  nn::Sequential model{nn::Linear(2, 3), nn::Linear(3, 4)};
  const TensorMap before = snapshot_tensors(model.state_dict());
  const TensorMap weights{{"0.weight", zeros({3, 2})},
                          {"1.weight", zeros({3, 4})},
                          {"2.weight", zeros({1})},
                          {"2.bias", zeros({1})}};
  CHECK_THROWS_WITH(load_state_dict(weights, model),
                    mentions("missing: 0.bias, 1.bias") &&
                        mentions("unexpected: 2.bias, 2.weight") &&
                        mentions("misshapen: 1.weight (f32 [3, 4], not f32 [4, 3])"));
  CHECK(identical(model.state_dict(), before));
}

TEST_CASE("a skipped prefix lets a head be replaced") {
  const ScratchFolder folder;
  const std::string layers = "relu linear:4 relu relu relu relu relu relu relu relu linear";
  const nn::Sequential pretrained = nn::make(layers, {2}, 10);
  save(folder.file("x"), pretrained);
  nn::Sequential model = nn::make(layers, {2}, 3);
  const TensorMap head = snapshot_tensors(model[10].state_dict());

  CHECK_THROWS_WITH(load(folder.file("x"), model, {.skip = {"1"}}), mentions("10.weight"));
  CHECK_THROWS_WITH(load(folder.file("x"), model, {.skip = {"head"}}), mentions("no part 'head'"));
  load(folder.file("x"), model, {.skip = {GENERATE("10", "10.")}});
  CHECK(identical(model[1].state_dict(), pretrained[1].state_dict()));
  CHECK(identical(model[10].state_dict(), head));
}

TEST_CASE("a tied weight loads from any one of its keys") {
  const Tensor shared = zeros({1, 1});
  nn::Sequential model{nn::Linear(shared), nn::Linear(shared)};
  load_state_dict({{GENERATE("0.weight", "1.weight"), full({1, 1}, 3)}}, model);
  CHECK(shared.item() == 3);
  CHECK_THROWS_WITH(load_state_dict({}, model), mentions("missing: 0.weight, 1.weight"));

  nn::Sequential untied{nn::Linear(1, 1, false), nn::Linear(1, 1, false)};
  CHECK_THROWS_WITH(load_state_dict({{"0.weight", shared}}, untied), mentions("missing: 1.weight"));
}

TEST_CASE("weights load without batch-norm's count, but not without its statistics") {
  nn::Sequential model{nn::BatchNorm(1)};
  TensorMap weights{{"0.weight", ones({1})}, {"0.bias", ones({1})}, {"0.running_mean", ones({1})}};
  CHECK_THROWS_WITH(load_state_dict(weights, model), mentions("missing: 0.running_var"));
  weights.emplace("0.running_var", full({1}, 5));
  load_state_dict(weights, model);
  CHECK(model.at<nn::BatchNorm>(0).running_var.item() == 5);

  weights.emplace("0.num_batches_tracked", tensor(7));
  load_state_dict(weights, model);
  CHECK(model.at<nn::BatchNorm>(0).num_batches_tracked.item() == 7);
}
