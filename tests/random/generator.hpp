#pragma once

#include <cstdint>
#include <vector>

#include "random/specimen.hpp"
#include "random/writer.hpp"

namespace cellwise::testing {

/// Every choice goes through the dice, and every term's domain is known, so that a kernel stays
/// within what the design makes exact however its branches are pruned.
class Generator {
 public:
  Generator(Dice& dice, bool for_shader) : dice_(dice), for_shader_(for_shader) {}

  Specimen run();

 private:
  using Op = ir::Op;

  struct Array {
    int parameter = 0;
    std::vector<int> extents;
    Domain contents;
  };

  /// A whole number that steps through the grid or through a loop.
  struct Axis {
    Term position;
    /// One more than the last position.
    Term length;
  };

  struct Access {
    int array = 0;
    std::vector<Term> indices;
  };

  /// All that a statement can see, which is restored when its block ends.
  struct Visible {
    std::vector<Term> constants;
    std::vector<Place> places;
    std::vector<Axis> counters;
    std::vector<Access> accesses;
    std::vector<Jump> jumps;
    /// How often the statement may run for one cell.
    int rounds = 1;
    int depth = 0;
  };

  // generator.cpp
  void choose_arithmetic();
  void choose_grid();
  void choose_region();
  void choose_outputs();
  void write_body();
  std::vector<Term> result();
  void write_return();
  int add_parameter(Element element, int rank, const std::vector<std::int32_t>& words);
  Term scalar(ir::Type type, int value);
  Term length(int value);
  int add_array(const std::vector<int>& extents);
  void fill(Array& array, Element element);

  // expressions.cpp
  Term any(ir::Type type, int depth);
  Term leaf(ir::Type type);
  Term literal(ir::Type type);
  Term whole(int depth);
  Term real(int depth);
  Term truth(int depth);
  Term edge_test();
  Term real_quotient(int depth);
  Term arithmetic(Op op, Term a, Term b);
  Term convert(Term term, ir::Type type);
  Term fit(Term term, const Domain& domain);
  Term clamp(const Term& term, const Term& low, const Term& high);
  Term offset(const Term& term, int by);

  // reads.cpp
  Term read(int depth);
  Term read_along(const std::vector<Axis>& axes, int depth);
  Term read_array(Access access);
  Term index_along(const Axis& axis, int depth);
  Term coarse_index(const Axis& axis);
  Term keep_inside(const Term& index, const Term& length);
  int array_for(const std::vector<int>& extents);
  Term local_index(const Place& array);

  // local_arrays.cpp
  void array_work();
  void insert(const Place& array, const Term& end, const Term& value);
  void bubble_sort(const Place& array);
  void selection_sort(const Place& array);
  void swap_elements(const Place& array, const Term& a, const Term& b);

  // statements.cpp
  void nested(const Writer::Body& body);
  void statements(int most);
  void statement();
  Domain variable_domain();
  void declaration();
  void assignment();
  void branch();
  void jump();
  void fault();
  void loop(const Writer::Body& body);
  void counted_loop(const Term& count, int first, int step, const Writer::Body& body);
  void uneven_loop(const Term& length, const Writer::Body& body);
  Writer::Round round_of(const Term& count, const Writer::Body& body);
  int most_rounds() const;
  void rearrangement();
  void reduction();
  Term contraction_term();
  Term stencil_term();

  Dice& dice_;
  bool for_shader_;
  Specimen specimen_;
  Writer out_{specimen_.cell};

  bool javascript_ = false;
  /// No operation rounds, so any order and any fusing give the same result.
  bool exact_ = true;
  /// The arrays hold NaNs and infinities.
  bool specials_ = false;

  int cells_ = 1;
  /// Innermost first. A grid that is flattened to one index has two.
  std::vector<Axis> grid_;
  std::vector<Array> arrays_;
  std::vector<int> result_variables_;
  ir::Value whole_body_;
  Visible visible_;
};

}  // namespace cellwise::testing
