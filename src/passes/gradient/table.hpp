#pragma once

#include <map>
#include <string>

#include "ir/cell_builder.hpp"
#include "passes/assumptions.hpp"
#include "passes/gradient/plan.hpp"

namespace cellwise::passes::gradient {

/// An open function, whose parameters are the first of the table's, and the grid that it runs over.
struct Piece {
  ir::Function cell;
  Extents grid;

  int rank() const { return static_cast<int>(grid.size()); }
  /// Axis 0 is x.
  int extent_along(int axis) const { return grid[rank() - 1 - axis]; }
};

/// The parameters of a plan that is being made, and what is known of their uniforms.
class Table {
 public:
  explicit Table(const Request& request);

  /// Those of the table are all inputs. A function gives other roles to those that it writes.
  ir::Declarations& declarations() { return declared_; }
  const ir::Declarations& declarations() const { return declared_; }
  ir::Parameter operator[](int parameter) const { return declared_.parameters[parameter]; }
  const Opening& opening() const { return opening_; }
  bool is_drawn() const { return is_drawn_; }
  double most_stored() const { return most_stored_; }
  /// The kernel's.
  Extents grid() const;
  Extents extents_of(int array) const;
  int first_coordinate() const;

  int add_array(const std::string& name, Element element, const Extents& extents,
                Boundary boundary = Boundary::Zero);
  /// One of this shape and rule for its derivatives, which have at least 32 bits.
  int add_derivative_of(int array, const std::string& prefix);
  /// The same for an output over a grid.
  int add_output(const std::string& name, const ir::Output& output, const Extents& grid);
  /// These give a slot.
  int add_size(std::function<std::int64_t(const Ranges&)> bound, std::int64_t least = 1);
  int add_constant(std::int64_t value);
  int add_product(const Extents& extents);
  int add_measured_size();
  /// Gives a function the parameters that were added since it was made.
  void update(ir::Declarations& function) const;

  ir::Interval range(int slot) const { return ranges_[slot]; }
  double typical_count(const Extents& extents) const;
  /// Two slots with the same identity are equal in every call.
  std::int64_t identity(int slot) const;

  /// The uniforms of any call, or of the typical one, with the coordinates anywhere in a grid.
  Assumptions assumed(const Extents& grid) const { return over(ranges_, grid); }
  Assumptions typical(const Extents& grid) const { return over(typical_, grid); }
  static Assumptions over(Ranges ranges, const Extents& grid, int first_coordinate);

  void simplify(Piece& piece) const;
  /// Turns a piece into an ordinary cell function, with only the parameters that it uses. What it
  /// yields goes to `yielded`. A written parameter is replaced, unless it is the kernel's own.
  Launch close(Piece piece, std::vector<int> yielded) const;
  /// Fills in what a plan has of the table.
  void finish(Plan& plan) &&;

 private:
  Assumptions over(const Ranges& ranges, const Extents& grid) const {
    return over(ranges, grid, first_coordinate());
  }
  int add_integer(ir::Interval range, std::int64_t typical);

  ir::Declarations declared_;
  Opening opening_;
  bool is_drawn_;
  double most_stored_;
  Ranges ranges_;
  /// Points.
  Ranges typical_;
  std::vector<Size> sizes_;
  /// For a slot that is a copy of another, the first of them.
  std::map<int, int> originals_;
  std::vector<std::pair<int, int>> equal_slots_;
};

/// Builds a piece.
class Draft : public ir::CellBuilder {
 public:
  Draft(const Table& table, const std::string& purpose, Extents grid);

  /// The cell's coordinates, outermost first.
  std::vector<ir::Value> own() { return own_coordinates(*this, table_, std::ssize(grid_)); }
  Piece finish(std::vector<ir::Output> outputs, const ir::Exprs& numbers);

  static std::vector<ir::Value> own_coordinates(ir::Builder& to, const Table& table,
                                                std::ptrdiff_t rank);

 private:
  const Table& table_;
  Extents grid_;
};

/// The kernel without its faults, which its own launch reports, and with its loops counted.
/// `can_fault` tells whether it had any.
Piece normalized_kernel(const Request& request, const Table& table, bool& can_fault);

}  // namespace cellwise::passes::gradient
