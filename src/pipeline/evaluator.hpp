#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "pipeline/loader.hpp"

namespace gguf64 {

/// Gives parts of expressions in a backend's memory. Nothing else loads tensor data.
///
/// A region is a layout over an expression's own values. What a call gives lasts until the next one.
class Evaluator {
 public:
  Evaluator(Backend& backend, u64 window_bytes);

  /// The values as they are stored wherever that is possible, so that the next kernel decodes them itself. Those that
  /// must be moved come as `wanted`, if that is a float type.
  Values values(const Expression& expression, const Layout& region, Type wanted = Type::F32);

  /// The same, without joining those that have different factors or lie in different rows.
  Pieces pieces(const Expression& expression, const Layout& region, ByteWatcher watch = {});

  /// Throws if a store failed under anything that was given.
  void require_intact() const;

 private:
  /// The memory for one depth of an expression.
  struct Level {
    explicit Level(Allocator allocate) : computed(allocate), whole(allocate), arranged(allocate), permuted(allocate) {}

    Scratch computed;  ///< A node's own values, where they are not its input's.
    Scratch whole;     ///< Several pieces, converted into one.
    Scratch arranged;  ///< The picks of a plan's reads.
    Scratch permuted;  ///< Those in the wanted order, if there were several reads.
  };
  struct Context {
    Type wanted;
    u64 depth;

    [[nodiscard]] Context below() const { return {wanted, depth + 1}; }
    [[nodiscard]] Context as_f32() const { return {Type::F32, depth}; }
  };
  struct HostSide;

  /// Any region: plans it as runs, and has read() give those. That comes back here for a node's operands.
  Pieces evaluate(const Expression& expression, const Layout& region, Context context);
  Values arrange(const Expression& expression, const ReadPlan& plan, Context context);

  // The values of some runs of each kind of node.
  Pieces read(const Expression& expression, const Layout& runs, Context context);
  Pieces read(const Expression::Stored& stored, const Layout& runs, Context context);
  Pieces read(const Expression::Strided& strided, const Layout& runs, Context context);
  Pieces read(const Expression::Joined& joined, const Layout& runs, Context context);
  Pieces read(const Expression::Scaled& scaled, const Layout& runs, Context context);
  Pieces read(const Expression::Shifted& shifted, const Layout& runs, Context context);

  Values in_one_piece(const Pieces& pieces, Context context);
  u8* append(const Pieces& pieces, Type type, u8* out);
  std::vector<float> floats_on_host(const Expression& expression, const Layout& region);
  Level& level(Context context);

  friend std::vector<float> floats_of(const Expression& expression);

  Backend& backend_;
  Loader loader_;
  std::deque<Level> levels_;
  ByteWatcher watch_;
  std::shared_ptr<HostSide> host_side_;  ///< For factors, which kernels take as arguments.
};

/// The type in which values of `type` are moved. Plain ones keep their bits, unless they are wanted as other floats.
Type moved_type(Type type, Type wanted);

/// Whether unwanted values are read along with a box's: those between its runs, or in the blocks at its edges.
bool is_read_with_gaps(const Expression& expression, const Layout& region);

/// All the values of a small expression.
std::vector<float> floats_of(const Expression& expression);

}  // namespace gguf64
