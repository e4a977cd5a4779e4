#pragma once

#include "kernels/convolution.hpp"
#include "kernels/simd/padding.hpp"
#include "kernels/simd/prefetch.hpp"
#include "kernels/simd/product.hpp"
#include "kernels/simd/winograd_transforms.hpp"

// A 3x3 convolution with a quarter of the multiplications (Lavin and Gray, 2016), or a 5x5 one
// with about a third.
//
// The output is cut into tiles of 4x4 or 2x2, each of which sees 6x6 inputs. Once transformed, the
// 36 points of a tile are independent, so each point is one matrix product over the tiles and the
// channels:
//
//   V = expand(x)     U = evaluate(weight)   M = V U       y = combine(M)
//   dM = evaluate(dy) dU = V' dM             dV = dM U'    dx = contract(dV), added up
//
// Tiles go through in blocks whose V and M stay in the cache.
namespace gradus::kernels {
inline namespace GRADUS_KERNEL_ISA {

// Stores whole packets, since every row of V, M and U is padded.
template <class T, bool Accumulate>
struct PaddedOutput {
  T* data;
  Index stride;

  [[gnu::always_inline]] void operator()(Index row, Index column, Packet<T> sum,
                                         Index /*count*/) const {
    T* place = data + row * stride + column;
    store(place, Accumulate ? sum + load(place) : sum);
  }
};

template <class T, Index Kernel>
class WinogradConvolution {
 public:
  // Narrow layers, ragged tiles and tiny batches do not repay the transforms.
  static bool suits(const ConvShape& shape) {
    const auto plain = [](const Slide& slide) {
      return slide.size == Kernel && slide.stride == 1 && slide.dilation == 1;
    };
    const Index tiles =
        pieces_in(shape.window.rows.output, side) * pieces_in(shape.window.columns.output, side);
    const bool wide_enough = std::min(shape.in_channels, shape.out_channels) >= 8;
    const bool saves_products =
        3 * shape.window.output_pixels() * Kernel * Kernel >= 5 * points * tiles;
    return plain(shape.window.rows) && plain(shape.window.columns) && shape.groups == 1 &&
           wide_enough && saves_products && shape.images * tiles >= 12;
  }

  WinogradConvolution(const ConvShape& shape, const T* weight, Pass pass)
      : shape_(shape),
        down_(pieces_in(shape.window.rows.output, side)),
        across_(pieces_in(shape.window.columns.output, side)),
        frame_(frame_of(shape, side * down_ + overlap, side * across_ + overlap)),
        filters_(shape.in_channels, shape.out_channels),
        transposed_(shape.out_channels, shape.in_channels),
        u_(pass == Pass::weight_gradient
               ? 0
               : (pass == Pass::forward ? filters_ : transposed_).size()) {
    if (pass == Pass::forward) {
      transform_filters(weight, filters_);
    } else if (pass == Pass::both_gradients) {
      const Index tap = shape.in_channels * shape.out_channels;
      const Scratch<T> swapped(Kernel * Kernel * tap);
      parallel_for(Kernel * Kernel, 2 * tap, [&](Index i) {
        transpose(weight + i * tap, shape.out_channels, shape.in_channels, shape.out_channels,
                  &swapped[i * tap], shape.in_channels);
      });
      transform_filters(swapped.data(), transposed_);
    }
  }

  Index images_at_once() const {
    return std::clamp<Index>(block_tiles() / (down_ * across_), 1, shape_.images);
  }

  Index sums_size() const { return filters_.size(); }

  void forward(Index images, const T* x, const T* bias, bool relu, T* y,
               const Prefetch& ahead) const {
    const Scratch<T> framed(images * frame_.size());
    frame_.pad(x, images, framed.data());
    for_each_block(images, [&](Span tiles) {
      const Points v(tiles, shape_.in_channels);
      // A register tile reads all of its rows before it writes them, so M can take V's place.
      const bool in_place =
          shape_.in_channels == shape_.out_channels && shape_.out_channels <= panel_width<T>;
      const Points separate(in_place ? Span{0, 0} : tiles, shape_.out_channels);
      const Points& m = in_place ? v : separate;
      transform_inputs(framed.data(), v);
      parallel_for(points, point_cost(tiles), [&](Index point) {
        ahead.fetch(point, points);
        multiply_by_filters(v, filters_, point, m);
      });
      restore_outputs(m, bias, relu, y);
    });
  }

  void backward(Index images, const T* x, const T* dy, T* dx, T* du, bool accumulate,
                const Prefetch& ahead) const {
    const Scratch<T> framed(du != nullptr ? images * frame_.size() : 0);
    const Scratch<T> framed_dx(dx != nullptr ? images * frame_.size() : 0);
    if (du != nullptr) {
      frame_.pad(x, images, framed.data());
    }
    for_each_block(images, [&](Span tiles) {
      const Points v(tiles, shape_.in_channels);
      const Points dm(tiles, shape_.out_channels);
      if (du != nullptr) {
        transform_inputs(framed.data(), v);
      }
      transform_output_gradients(dy, dm);
      parallel_for(points, 2 * point_cost(tiles), [&](Index point) {
        ahead.fetch(point, points);
        if (du != nullptr) {
          correlate(v, dm, point, du, accumulate || tiles.first > 0);
        }
        if (dx != nullptr) {
          multiply_by_filters(dm, transposed_, point, v);
        }  // dV takes V's place
      });
      if (dx != nullptr) {
        restore_input_gradients(v, framed_dx.data());
      }
    });
    if (dx != nullptr) {
      frame_.crop(framed_dx.data(), images, dx);
    }
  }

  void finish_weight_gradient(const T* du, T* dweight) const {
    for_each_filter(
        filters_, [=, tap = shape_.in_channels * shape_.out_channels, step = filters_.point_size](
                      Index in_weight, Index in_u, Index count) {
          Transforms::template square<6>(
              Transforms::template combine<Kernel>,
              [&](Index row, Index column) {
                return load(du + (6 * row + column) * step + in_u) * scale(row, column);
              },
              [&](Index row, Index column, Packet<T> value) {
                store(dweight + (Kernel * row + column) * tap + in_weight, value, count);
              });
        });
  }

 private:
  using Transforms = WinogradTransforms<T>;
  static constexpr Index points = 36;
  static constexpr Index overlap = Kernel - 1;  // of neighbouring tiles' inputs
  static constexpr Index side = 6 - overlap;    // of a tile

  // Keeps rows and points a power of two apart from sharing cache sets.
  static Index staggered(Index size) { return size % (4 * lanes<T>) == 0 ? size + lanes<T> : size; }

  // V or M of a block of tiles: [point, tile, channel].
  struct Points {
    Points(Span tiles, Index channels)
        : tiles(tiles),
          channels(channels),
          stride(channels > panel_width<T> ? staggered(padded<T>(channels)) : padded<T>(channels)),
          point_size(staggered(tiles.size() * stride)),
          values(points * point_size) {}

    T* at(Index point) const { return &values[point * point_size]; }

    Span tiles;
    Index channels, stride, point_size;
    Scratch<T> values;
  };

  // The layout of U, already in the panels that the register tile reads: [point, panel, row,
  // column].
  struct Filters {
    Filters(Index rows, Index columns)
        : rows(rows),
          columns(columns),
          width(std::min(panel_width<T>, padded<T>(columns))),
          point_size(staggered(pieces_in(columns, width) * rows * width)) {}

    Index size() const { return points * point_size; }
    Index offset(Index row, Index column) const {
      return (column / panel_width<T> * rows + row) * width + column % panel_width<T>;
    }

    Index rows, columns, width, point_size;
  };

  // Where a tile is.
  struct Place {
    Index image, row, column;
  };

  static constexpr T scale(Index row, Index column) {
    return 1 / (Transforms::norms[row] * Transforms::norms[column]);
  }

  // Wide layers need long blocks, to repay the reading of U.
  Index block_tiles() const { return filters_.size() > most_private_weights ? 128 : 64; }

  Index point_cost(Span tiles) const {
    return tiles.size() * shape_.in_channels * shape_.out_channels / products_per_cost;
  }

  template <class Visit>
  void for_each_block(Index images, const Visit& visit) const {
    const Index tiles = images * down_ * across_;
    const Index blocks = std::max<Index>(1, tiles / block_tiles());
    for (Index block = 0; block < blocks; ++block) {
      visit(Span{0, tiles}.part(block, blocks));
    }
  }

  // Inlined into the loops, a transform's 72 addresses would each be kept and updated on the stack.
  template <class Visit, class... Arguments>
  [[gnu::noinline, gnu::flatten]] static void visit_packet(const Visit& visit,
                                                           const Arguments&... arguments) {
    Visit{visit}(arguments...);  // a copy that no store can change
  }

  // Calls `visit(place, channel, count, the packet's address at point 0)`. A task is one image's
  // tiles, in order, because neighbours overlap.
  template <class Visit>
  void for_each_tile(const Points& block, const Visit& visit) const {
    const Index per_image = down_ * across_;
    const Index first_image = block.tiles.first / per_image;
    const Index images = pieces_in(block.tiles.end, per_image) - first_image;
    parallel_for(
        images, 2 * points * block.channels * block.tiles.size() / images, [&](Index task) {
          const Index image = first_image + task;
          const Index first = std::max(block.tiles.first, image * per_image);
          const Index end = std::min(block.tiles.end, (image + 1) * per_image);
          Place place{image, first % per_image / across_ * side, first % across_ * side};
          for (Index tile = first; tile < end; ++tile) {
            T* packets = block.at(0) + (tile - block.tiles.first) * block.stride;
            for (Index channel = 0; channel < block.channels; channel += lanes<T>) {
              visit_packet(visit, place, channel, block.channels - channel, packets + channel);
            }
            place = place.column + side < side * across_
                        ? Place{image, place.row, place.column + side}
                        : Place{image, place.row + side, 0};
          }
        });
  }

  // Calls `visit(offset in a tap of the weight, offset in a point of U, count)` for each packet.
  template <class Visit>
  static void for_each_filter(const Filters& filters, const Visit& visit) {
    parallel_chunks(filters.rows, 16, points * filters.columns, [&](Index first, Index rows) {
      for (Index panel = 0; panel < filters.columns; panel += filters.width) {
        for (Index row = first; row < first + rows; ++row) {
          for (Index column = panel; column < std::min(panel + filters.width, filters.columns);
               column += lanes<T>) {
            visit_packet(visit, row * filters.columns + column, filters.offset(row, column),
                         filters.columns - column);
          }
        }
      }
    });
  }

  void transform_filters(const T* weight, const Filters& filters) {
    for_each_filter(filters, [=, u = u_.data(), tap = filters.rows * filters.columns,
                              step = filters.point_size](Index in_weight, Index in_u, Index count) {
      Transforms::template square<Kernel>(
          Transforms::evaluate,
          [&](Index row, Index column) {
            return load(weight + (Kernel * row + column) * tap + in_weight, count);
          },
          [&](Index row, Index column, Packet<T> value) {
            store(u + (6 * row + column) * step + in_u, value * scale(row, column));
          });
    });
  }

  void transform_inputs(const T* framed, const Points& v) const {
    for_each_tile(v, [=, frame = frame_, step = v.point_size](Place place, Index channel,
                                                              Index count, T* to) {
      const T* from = framed + frame.offset(place.image, place.row, place.column) + channel;
      with_count<T>(count, [&](auto valid) {
        Transforms::template square<6>(
            Transforms::expand,
            [&](Index row, Index column) {
              return load(from + frame.offset(0, row, column), valid);
            },
            [&](Index row, Index column, Packet<T> value) {
              store(to + (6 * row + column) * step, value);
            });
      });
    });
  }

  // A tile's first rows and columns are shared with the tiles before it, and are added to.
  void restore_input_gradients(const Points& dv, T* framed) const {
    for_each_tile(dv, [=, frame = frame_, step = dv.point_size](Place place, Index channel,
                                                                Index count, const T* from) {
      T* to = framed + frame.offset(place.image, place.row, place.column) + channel;
      with_count<T>(count, [&](auto valid) {
        Transforms::template square<6>(
            Transforms::contract,
            [&](Index row, Index column) { return load(from + (6 * row + column) * step); },
            [&](Index row, Index column, Packet<T> value) {
              T* pixel = to + frame.offset(0, row, column);
              const bool written =
                  (row < overlap && place.row > 0) || (column < overlap && place.column > 0);
              store(pixel, written ? value + load(pixel, valid) : value, valid);
            });
      });
    });
  }

  // The output as a frame with no border. Its last tiles may stick out.
  Frame output() const {
    const auto& [rows, columns] = shape_.window;
    return {rows.output, columns.output, shape_.out_channels, 0, 0, rows.output, columns.output};
  }

  void restore_outputs(const Points& m, const T* bias, bool relu, T* y) const {
    for_each_tile(m, [=, out = output(), step = m.point_size](Place place, Index channel,
                                                              Index count, const T* from) {
      T* to = y + out.offset(place.image, place.row, place.column) + channel;
      with_count<T>(count, [&](auto valid) {
        const Packet<T> offset = bias != nullptr ? load(bias + channel, valid) : Packet<T>{};
        const Packet<T> floor = broadcast(relu ? 0 : -std::numeric_limits<T>::infinity());
        Transforms::template square<6>(
            Transforms::template combine<side>,
            [&](Index row, Index column) { return load(from + (6 * row + column) * step); },
            [&](Index row, Index column, Packet<T> value) {
              if (place.row + row < out.rows && place.column + column < out.columns) {
                store(to + out.offset(0, row, column), at_least(value + offset, floor), valid);
              }
            });
      });
    });
  }

  void transform_output_gradients(const T* dy, const Points& dm) const {
    for_each_tile(dm, [=, out = output(), step = dm.point_size](Place place, Index channel,
                                                                Index count, T* to) {
      const T* from = dy + out.offset(place.image, place.row, place.column) + channel;
      with_count<T>(count, [&](auto valid) {
        Transforms::template square<side>(
            Transforms::evaluate,
            [&](Index row, Index column) {
              return place.row + row < out.rows && place.column + column < out.columns
                         ? load(from + out.offset(0, row, column), valid)
                         : Packet<T>{};
            },
            [&](Index row, Index column, Packet<T> value) {
              store(to + (6 * row + column) * step, value);
            });
      });
    });
  }

  void multiply_by_filters(const Points& in, const Filters& filters, Index point,
                           const Points& out) const {
    for (Index column = 0; column < filters.columns; column += filters.width) {
      const Panel<T> panel{&u_[point * filters.point_size + filters.offset(0, column)],
                           filters.width, std::min(filters.width, filters.columns - column)};
      multiply_panel(Operand<T, Stride>{in.at(point), {in.stride}, {1}}, {0, in.tiles.size()},
                     {0, filters.rows}, panel,
                     PaddedOutput<T, false>{out.at(point) + column, out.stride});
    }
  }

  void correlate(const Points& v, const Points& dm, Index point, T* du, bool accumulate) const {
    const Operand<T, Stride> transposed{v.at(point), {1}, {v.stride}};
    for (Index column = 0; column < filters_.columns; column += filters_.width) {
      const Panel<T> panel{dm.at(point) + column, dm.stride,
                           std::min(filters_.width, filters_.columns - column)};
      T* sums = du + point * filters_.point_size + filters_.offset(0, column);
      if (accumulate) {
        multiply_panel(transposed, {0, filters_.rows}, {0, v.tiles.size()}, panel,
                       PaddedOutput<T, true>{sums, filters_.width});
      } else {
        multiply_panel(transposed, {0, filters_.rows}, {0, v.tiles.size()}, panel,
                       PaddedOutput<T, false>{sums, filters_.width});
      }
    }
  }

  ConvShape shape_;
  Index down_, across_;  // tiles in an image
  Frame frame_;
  Filters filters_, transposed_;
  Scratch<T> u_;  // as `filters_` going forward, and as `transposed_` going back
};

}  // namespace GRADUS_KERNEL_ISA
}  // namespace gradus::kernels
