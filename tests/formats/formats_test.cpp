#include <zlib.h>

#include "gradus/lab.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

constexpr unsigned char unsigned_bytes = 0x08;

std::string idx(unsigned char type, const Shape& shape, const std::string& data) {
  std::string file = bytes({0, 0, type, static_cast<unsigned char>(shape.size())});
  for (const Index size : shape) {
    for (const int shift : {24, 16, 8, 0}) {
      file += static_cast<char>(size >> shift);
    }
  }
  return file + data;
}

std::string npy(const char* type, const char* shape, const std::string& data,
                const char* fortran = "False") {
  const std::string header = concat_text("{'descr': '", type, "', 'fortran_order': ", fortran,
                                         ", 'shape': ", shape, ", }\n");
  return "\x93NUMPY" + bytes({1, 0, static_cast<unsigned char>(header.size()), 0}) + header + data;
}

std::string gzipped(const std::string& contents) {
  const ScratchFolder folder;
  gzFile file = gzopen(folder.file("x").c_str(), "wb");
  gzwrite(file, contents.data(), contents.size());
  gzclose(file);
  return folder.read("x");
}

Tensor parsed(const std::string& file) {
  const ScratchFolder folder;
  return read_idx(folder.write("sample", file));
}

Tensor all_inputs(const Dataset& data) {
  return Batches(data, {.size = data.size(), .shuffle = false})[0].inputs;
}

const std::string two_images = idx(unsigned_bytes, {2, 1, 2}, bytes({0, 255, 51, 102}));
const std::string two_labels = idx(unsigned_bytes, {2}, bytes({2, 0}));

struct IdxFolder : ScratchFolder {
  IdxFolder() {
    write("train-images-idx3-ubyte", two_images);
    write("train-labels-idx1-ubyte", two_labels);
    write("t10k-images-idx3-ubyte", idx(unsigned_bytes, {1, 1, 2}, bytes({255, 0})));
    write("t10k-labels-idx1-ubyte", idx(unsigned_bytes, {1}, bytes({3})));
  }

  void remove(const std::string& name) const { std::filesystem::remove(file(name)); }
};

}  // namespace

TEST_CASE("every IDX type is read big-endian, with or without gzip") {
  const std::vector<std::pair<std::string, Tensor>> cases{
      {idx(0x08, {2, 1}, bytes({1, 255})), tensor({1, 255}, DType::u8).unsqueeze(1)},
      {idx(0x09, {2}, bytes({1, 255})), tensor({1, -1})},
      {idx(0x0B, {2}, bytes({1, 2, 0xff, 0xfe})), tensor({258, -2})},
      {idx(0x0C, {2}, bytes({1, 0, 0, 2, 0xff, 0xff, 0xff, 0xfd})), tensor({(1 << 24) + 2, -3})},
      {idx(0x0D, {1}, bytes({0xc0, 0x20, 0, 0})), tensor({-2.5})},
      {idx(0x0E, {}, bytes({0x3f, 0xf8, 0, 0, 0, 0, 0, 0})), full({}, 1.5, DType::f64)},
      {idx(0x08, {0, 300}, ""), zeros({0, 300}, DType::u8)},
  };
  for (const auto& [file, expected] : cases) {
    CAPTURE(expected);
    CHECK(identical({{"", parsed(file)}}, {{"", expected}}));
    CHECK(identical({{"", parsed(gzipped(file))}}, {{"", expected}}));
  }
}

TEST_CASE("a gzip file may have several members, or pack very tightly") {
  CHECK(numbers(parsed(gzipped(two_labels.substr(0, 6)) + gzipped(two_labels.substr(6)))) ==
        Numbers{2, 0});
  const std::string blank = idx(unsigned_bytes, {3000, 1000}, std::string(3'000'000, '\0'));
  CHECK(parsed(gzipped(blank)).shape() == Shape{3000, 1000});
}

TEST_CASE("a header that claims too much is refused before any large allocation") {
  std::string noise;  // which gzip cannot shrink
  for (Index i = 0; i < 20'000; ++i) {
    noise += static_cast<char>(RandomStream{}.bits(i));
  }
  const Shape shape =
      GENERATE(Shape{10'000'000}, Shape{60'000, 28, 28}, Shape{0xffffffff, 0xffffffff, 0xffffffff});
  const std::string file = idx(unsigned_bytes, shape, noise);
  pool::trim();
  CHECK_THROWS_WITH(parsed(file), mentions("cut short") && mentions(to_text(shape)));
  CHECK_THROWS_WITH(parsed(gzipped(file)), mentions("cut short") && mentions(to_text(shape)));
  CHECK(pool::usage().idle < 1'000'000);  // a freed block would be idle now
}

TEST_CASE("an IDX file cut anywhere is refused by its name") {
  for (const std::string& whole : {two_images, gzipped(two_images)}) {
    for (std::size_t size = 0; size < whole.size(); ++size) {
      CAPTURE(size, whole.size());
      CHECK_THROWS_WITH(parsed(whole.substr(0, size)), mentions("sample'"));
    }
  }
}

TEST_CASE("other damage to an IDX file is named") {
  std::string wrong_checksum = gzipped(two_images);
  wrong_checksum[wrong_checksum.size() - 6] ^= 1;
  CHECK_THROWS_WITH(parsed(wrong_checksum), mentions("damaged"));
  CHECK_THROWS_WITH(parsed(two_images + "x"), mentions("more bytes than its shape"));
  CHECK_THROWS_WITH(parsed("<!DOCTYPE html>"), mentions("not an IDX file"));
  CHECK_THROWS_WITH(parsed(idx(0x0A, {1}, "x")), mentions("code 10"));
  CHECK_THROWS_WITH(parsed(bytes({0, 0, 8, 9}) + std::string(36, '\0')), mentions("8 axes"));
}

TEST_CASE("a folder of IDX files is a task") {
  const IdxFolder folder;
  const Task task = load_task(folder.path() + "/");
  CHECK(task.name == std::filesystem::path(folder.path()).filename());
  CHECK(task.train.sample_shape() == Shape{1, 1, 2});
  CHECK(all_inputs(task.train).to_vector<float>() == std::vector<float>{0, 1, 0.2F, 0.4F});
  CHECK(numbers(task.train.targets()) == Numbers{2, 0});
  CHECK(numbers(task.test.targets()) == Numbers{3});
  CHECK(task.schema.class_names == Names{"0", "1", "2", "3"});
}

TEST_CASE("the files may be named as downloads and unpackers name them") {
  const IdxFolder folder;
  folder.remove("train-labels-idx1-ubyte");
  const std::string name =
      GENERATE("train-labels-idx1-ubyte.gz", "train-labels.idx1-ubyte", "TRAIN_LABELS.IDX",
               "emnist-digits-train-labels-idx1-ubyte.gz", "train-labels-idx1-int");
  folder.write(name, name.ends_with(".gz") ? gzipped(two_labels) : two_labels);
  folder.write("train-images-idx3-ubyte.gz", gzipped(two_images));
  folder.write("._train-images-idx3-ubyte", "what macOS leaves behind");
  folder.write("train-images-idx3-ubyte.md5", "a checksum");
  CHECK(numbers(load_task(folder.path()).train.targets()) == Numbers{2, 0});
}

TEST_CASE("colour images may have their channels last") {
  const IdxFolder folder;
  std::string red_pixels;
  for (int i = 0; i < 2 * 5 * 6; ++i) {
    red_pixels += bytes({255, 0, 0});
  }
  folder.write("train-images-idx3-ubyte", idx(unsigned_bytes, {2, 5, 6, 3}, red_pixels));
  folder.write("t10k-images-idx3-ubyte", idx(unsigned_bytes, {1, 3, 5, 6}, std::string(90, 'x')));
  const Dataset train = load_task(folder.path()).train;
  CHECK(train.sample_shape() == Shape{3, 5, 6});
  CHECK(numbers(all_inputs(train).mean({0, 2, 3})) == Numbers{1, 0, 0});
}

TEST_CASE("with no test files, a fifth of the rows is held out") {
  const ScratchFolder folder;
  std::string pixels;
  for (char value = 0; value < 50; ++value) {
    pixels += value;
  }
  folder.write("train-images-idx2-ubyte", idx(unsigned_bytes, {50, 1}, pixels));
  folder.write("train-labels-idx1-ubyte", idx(unsigned_bytes, {50}, std::string(50, 1)));
  const Task task = load_task(folder.path());
  CHECK(task.train.size() == 40);
  CHECK(task.test.size() == 10);
}

TEST_CASE("a wrong folder names the file and the cause") {
  const std::string nan = bytes({0x7f, 0xc0, 0, 0});
  const std::string zero(4, '\0');
  const std::vector<std::array<std::string, 3>> cases{
      {"train-labels-idx1-ubyte", idx(0x08, {3}, "abc"), "a label for each image"},
      {"train-labels-idx1-ubyte", idx(0x09, {2}, bytes({0, 255})), "position 1 is -1"},
      {"train-labels-idx1-ubyte", idx(0x0D, {2}, bytes({0x3f, 0, 0, 0}) + zero), "0 is 0.5"},
      {"train-labels-idx1-ubyte", idx(0x0C, {2}, zero + bytes({1, 0, 0, 0})), "is 16777216"},
      {"train-images-idx3-ubyte", idx(0x0D, {2, 1, 2}, zero + zero + nan + zero),
       "train-images-idx3-ubyte: the image at position 1"},
      {"t10k-images-idx3-ubyte", idx(0x08, {1, 2, 1}, "ab"), "test images are [1, 2, 1]"},
      {"t10k-images-idx3-ubyte", idx(0x0D, {1, 1, 2}, zero + zero), "bytes"},
      {"other-train-images-idx3-ubyte", two_images, "keep one"},
  };
  for (const auto& [name, contents, message] : cases) {
    const IdxFolder folder;
    folder.write(name, contents);
    CHECK_THROWS_WITH(load_task(folder.path()), mentions(folder.path()) && mentions(message));
  }
}

TEST_CASE("an npy file has the same values in either byte order and either memory order") {
  const Tensor expected = tensor({1, 2, 3, 4, 5, -2}).reshape({2, 3});
  const ScratchFolder folder;
  for (const std::string& file :
       {npy("<i2", "(2, 3)", bytes({1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 254, 255})),
        npy(">i2", "(2, 3)", bytes({0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 255, 254})),
        npy("|i1", "(2, 3)", bytes({1, 4, 2, 5, 3, 254}), "True")}) {
    CHECK(identical({{"", read_npy(folder.write("a.npy", file))}}, {{"", expected}}));
  }
  const auto read = [&](const std::string& file) { return read_npy(folder.write("a.npy", file)); };
  CHECK_THROWS_WITH(read(npy("<f8", "(99999999999, 99999999999)", "x")), mentions("cut short"));
  CHECK_THROWS_WITH(read(npy("|O", "(1,)", "x")), mentions("'|O', is not supported"));
}

TEST_CASE("a folder of npy arrays is a task") {
  const ScratchFolder folder;
  for (const std::string part : {"train", "test"}) {
    folder.write("X_" + part + ".npy", npy("|u1", "(2, 1, 2)", bytes({0, 255, 51, 102})));
    folder.write("y_" + part + ".npy", npy("|u1", "(2, 1)", bytes({1, 0})));
  }
  const Task task = load_task(folder.path());
  CHECK(all_inputs(task.train).to_vector<float>() == std::vector<float>{0, 1, 0.2F, 0.4F});
  CHECK(numbers(task.test.targets()) == Numbers{1, 0});
}

TEST_CASE("CIFAR's records are labels and then three planes") {
  const std::string green = std::string(1024, 0) + std::string(1024, '\xff') + std::string(1024, 0);
  const ScratchFolder ten;
  ten.write("data_batch_1.bin", bytes({7}) + green);
  ten.write("data_batch_2.bin", bytes({9}) + green);
  ten.write("test_batch.bin", bytes({0}) + green);
  ten.write("batches.meta.txt", "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n\n");
  const Task task = load_task(ten.path());
  CHECK(numbers(task.train.targets()) == Numbers{7, 9});
  CHECK(numbers(all_inputs(task.train).mean({0, 2, 3})) == Numbers{0, 1, 0});
  CHECK(task.schema.class_names.at(9) == "j");
  ten.write("test_batch.bin", green);
  CHECK_THROWS_WITH(load_task(ten.path()), mentions("test_batch.bin: its 3072 bytes"));

  const ScratchFolder hundred;
  hundred.write("train.bin", bytes({19, 99}) + green);
  hundred.write("test.bin", bytes({0, 0}) + green);
  CHECK(numbers(load_task(hundred.path()).train.targets()) == Numbers{99});
  CHECK(numbers(load_task(hundred.path(), {.target = "coarse"}).train.targets()) == Numbers{19});
}

TEST_CASE("a table's numbers may be written as spreadsheets show them") {
  const ScratchFolder folder;
  const Table table = read_table(folder.write(
      "t.csv", "a;b;c;d;e\n1.234,5;(2);12,5%;−3 €;5'11\"\n+1e2;1 000;-1%;4;\"x;\"\"y\"\n"));
  REQUIRE(table.columns.size() == 5);
  CHECK(table.columns[0].numbers == Numbers{1234.5, 100});
  CHECK(table.columns[1].numbers == Numbers{-2, 1000});
  CHECK(table.columns[2].numbers == Numbers{0.125, -0.01});
  CHECK(table.columns[3].numbers == Numbers{-3, 4});
  CHECK(table.columns[4].cells[0] == "5'11\"");
  CHECK(table.columns[4].cells[1] == "x;\"y");
}

TEST_CASE("a long table is read whole, wherever its pieces are cut") {
  constexpr Index count = 150'000;
  const std::string odd_cell = GENERATE("plain", "5'11\"");  // a lone quote hides where cells end
  std::string text = "A title\nn,remark\n";
  for (Index i = 0; i < count; ++i) {
    text += concat_text(i, ",", i == 60'000 ? odd_cell : "\"two\nlines\"", "\n\n");
  }
  const ScratchFolder folder;
  const Table table = read_table(folder.write("t.csv", text + "Total,\n"));
  CHECK((table.columns[0].numbers == numbers(arange(count))));
  CHECK((table.row_numbers == arange(3, 3 + 2 * count, 2).to_vector<Index>()));
  CHECK(table.columns[1].cells[count - 1] == "two\nlines");
  CHECK_THROWS_WITH(read_table(folder.write("t.csv", text + "1,2,3\n")), mentions("row 300003 "));
}

TEST_CASE("a table past the limit is refused by its size alone") {
  const ScratchFolder folder;
  std::filesystem::resize_file(folder.write("t.csv", "a,b\n"), Index{3} << 30);  // a sparse file
  CHECK_THROWS_WITH(read_table(folder.file("t.csv")), mentions("limit of 2048 MiB"));
}

TEST_CASE("missing data says what to do") {
  const IdxFolder folder;
  CHECK_THROWS_WITH(load_task(folder.file("train-images-idx3-ubyte")), mentions("give the folder"));
  CHECK_THROWS_WITH(load_task("fashion_mnist"), mentions("fashion-mnist, spirals"));
  folder.remove("t10k-labels-idx1-ubyte");
  CHECK_THROWS_WITH(load_task(folder.path()), mentions("t10k-labels-idx1-ubyte"));
}

TEST_CASE("the spirals are balanced, and the same whatever the seed") {
  manual_seed(1);
  const Task task = load_task("spirals");
  manual_seed(2);
  CHECK(load_task("spirals").train.fingerprint() == task.train.fingerprint());
  CHECK(task.train.sample_shape() == Shape{2});
  CHECK(task.outputs() == 3);
  for (Index label = 0; label < 3; ++label) {
    CHECK((task.train.targets() == label).sum().item() == 1000);
    CHECK((task.test.targets() == label).sum().item() == 300);
  }
}
